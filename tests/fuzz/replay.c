/* Usage: EMFIT_PARSER=NAME emfit_fuzz FILE... */
#include "fuzz.h"

#include <stdio.h>

int main(int argc, char **argv) {
    EXPECT(argc > 1);
    for (int i = 1; i < argc; i++) {
        static uint8_t bytes[1 << 16];
        fprintf(stderr, "%s\n", argv[i]);
        FILE *file = fopen(argv[i], "rb");
        EXPECT(file);
        const size_t size = fread(bytes, 1, sizeof bytes, file);
        EXPECT(feof(file));
        fclose(file);
        LLVMFuzzerTestOneInput(bytes, size);
    }
    return 0;
}
