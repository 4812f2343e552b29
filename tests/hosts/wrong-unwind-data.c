/* Compresses below frames whose unwind data is wrong or missing. */
#include "host.h"

#include "../bad_frames.h"

static uintptr_t circle[2]; /* looks like a frame that is its own caller */

static void work(void)
{
    circle[1] = (uintptr_t)__builtin_return_address(0);
    host_compress(NULL, 3);
}

int main(void)
{
    host_start();
    circle[0] = (uintptr_t)circle;
    /* The first is right, so that whatever is remembered of it looks trustworthy. */
    const uintptr_t pointers[] = { (uintptr_t)__builtin_frame_address(0),
                                   circle[0],
                                   0,
                                   0x1001,
                                   (uintptr_t)mmap(NULL, 4096, PROT_NONE,
                                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                                   UINT64_C(0x5555aaaa5555aaaa) };
    for (size_t frame = 0; frame < COUNT(bad_frames); frame++)
        for (size_t pointer = 0; pointer < COUNT(pointers); pointer++)
            bad_frames[frame](work, pointers[pointer]);
    return host_finish();
}
