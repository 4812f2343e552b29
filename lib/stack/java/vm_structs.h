/* The tables in which HotSpot describes its own variables and types to debuggers. */
#ifndef CT_STACK_JAVA_VM_STRUCTS_H
#define CT_STACK_JAVA_VM_STRUCTS_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

/* The only one that works before the library's constructors have run. */
bool ct_has_vm_structs(const struct link_map *map);

/* Where a field lies in its class, or -1. */
ptrdiff_t ct_vm_offset(const struct link_map *jvm, const char *type, const char *field);
/* The address of a static field, or NULL. */
const void *ct_vm_static(const struct link_map *jvm, const char *type, const char *field);
/* -1 if there is no such constant. */
int ct_vm_constant(const struct link_map *jvm, const char *name);
/* The address of an -XX option's value, or NULL. */
const void *ct_vm_flag(const struct link_map *jvm, const char *name);

#endif
