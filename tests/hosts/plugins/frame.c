/* Built with several values of FRAME_SIZE: the same code at the same offsets, but other frames. */
#ifndef FRAME_SIZE
#define FRAME_SIZE 1024
#endif

void call_through(void (*callee)(void));

void call_through(void (*callee)(void))
{
    char room[FRAME_SIZE];
    callee();
    __asm__ volatile("" : : "r"(room) : "memory");
}
