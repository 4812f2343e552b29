#include "loader/patching/stub.h"

#include "base/compiler.h"
#include "base/os.h"

CT_UNSANITIZED void ct_copy_stack_arguments(uintptr_t *copy, const uintptr_t *arguments)
{
    for (size_t i = 0; i < CT_STACK_ARGUMENTS; i++) {
        uintptr_t address = (uintptr_t)&arguments[i];
        if (address % CT_PAGE == 0 && !ct_readable(address))
            break;
        copy[i] = *(const volatile uintptr_t *)address;
    }
}
