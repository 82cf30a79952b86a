// runtime_files.h: the text of the files in runtime/, which the build turns into arrays.
#ifndef ADC_CHECK_RUNTIME_FILES_H
#define ADC_CHECK_RUNTIME_FILES_H

typedef struct {
    const char *name, *text;
} RuntimeFile;

extern const RuntimeFile runtime_files[]; // The last has no name.

#endif
