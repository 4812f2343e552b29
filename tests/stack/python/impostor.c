/* Exports what a CPython of that VERSION would, with nothing behind it that is safe to read. */
#include <stdlib.h>
#include <zlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): Python's own names */
#ifndef VERSION
#define VERSION 0
#endif
const unsigned long Py_Version = VERSION;
char _PyRuntime[1024] = "xdebugpy";
char PyBaseObject_Type[512], PyCode_Type[512], PyUnicode_Type[512];

int Py_IsFinalizing(void);
void *PyGILState_GetThisThreadState(void);
int _PyEval_EvalFrameDefault(void);

int Py_IsFinalizing(void)
{
    return 0;
}

void *PyGILState_GetThisThreadState(void)
{
    abort();
}

__attribute__((noinline)) int _PyEval_EvalFrameDefault(void)
{
    unsigned char packed[64];
    uLongf size = sizeof packed;
    return compress(packed, &size, (const unsigned char *)"order", 5) != Z_OK;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

int main(void)
{
    return _PyEval_EvalFrameDefault() + _PyEval_EvalFrameDefault();
}
