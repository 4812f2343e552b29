/* Built with several values of FRAME_SIZE: the same code at the same offsets, but other frames. */
#ifndef FRAME_SIZE
#define FRAME_SIZE 1024
#endif

void call_through(void (*callee)(void));

void call_through(void (*callee)(void))
{
    volatile char room[FRAME_SIZE];
    room[0] = 1;
    callee();
    room[1] = room[0];
}
