// Each entry and marker of Enzyme's. The first two files are expanded together.
// adc: expand combined.c widths.c -o combined_ad.c
// adc: expand split.c -o split_ad.c
// adc: expand transforms.c -o transforms_ad.c
// adc: expand slopes.c -o slopes_ad.c
void check_slopes(void);
void check_combined(void), check_widths(void), check_split(void), check_transforms(void);

int main(void) {
    check_combined();
    check_widths();
    check_split();
    check_transforms();
    check_slopes();
}
