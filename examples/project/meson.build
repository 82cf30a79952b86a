# meson setup build && meson test -C build
project('springs', 'c')

adc = find_program('adc')
flags = ['-I' + meson.current_source_dir() / 'include', '-DLINKS=3']

gradient = custom_target('spring_grad',
  input: 'spring.c',
  output: ['spring_grad.c', 'spring_grad.h'],
  depfile: 'spring_grad.d',
  command: [adc, 'grad', '@INPUT@', '-o', '@OUTPUT0@', '--header', '@OUTPUT1@',
            '--depfile', '@DEPFILE@', '--', flags])

executable('springs', 'main.c', 'spring.c', gradient,
  c_args: flags,
  dependencies: meson.get_compiler('c').find_library('m', required: false))

test('derivatives', adc, args: ['check', files('spring.c'), '--', flags])
