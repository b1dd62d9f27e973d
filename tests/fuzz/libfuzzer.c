// libFuzzer's way in: fuzz --target=NAME, and then libFuzzer's own arguments.
#include "targets/target.h"

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const FuzzTarget *target;

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    static const char option[] = "--target=";
    const char *first = *count > 1 ? (*arguments)[1] : "";
    target = fuzz_target_named(strncmp(first, option, strlen(option)) == 0 ? first + strlen(option) : "");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_run(target, (Text){(const char *)data, size});
    return 0;
}
