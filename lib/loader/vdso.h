#ifndef CT_LOADER_VDSO_H
#define CT_LOADER_VDSO_H

/* Points ct_clock_gettime at the kernel's vDSO, if there is one. */
void ct_use_vdso_clock(void);

#endif
