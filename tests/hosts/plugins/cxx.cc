#include <pthread.h>
#include <stdexcept>
#include <unistd.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

namespace
{

size_t compress(ZSTD_CCtx *context)
{
    static const char input[5000] = "text";
    char out[256];
    size_t result = context ? ZSTD_compressCCtx(context, out, sizeof out, input, sizeof input, 1)
                            : ZSTD_compress(out, sizeof out, input, sizeof input, 1);
    return ZSTD_isError(result) ? 0 : sizeof input;
}

// Its bytes are reported only if its destructor runs.
class Job
{
  public:
    explicit Job(void *report) : report_(static_cast<size_t *>(report)), bytes_(compress(nullptr))
    {
    }
    Job(const Job &) = delete;
    Job &operator=(const Job &) = delete;
    ~Job()
    {
        *report_ = bytes_ + compress(nullptr);
    }

  private:
    size_t *report_;
    size_t bytes_;
};

[[noreturn]] void fail()
{
    throw std::runtime_error("expected");
}

[[noreturn]] void cancel()
{
    pthread_cancel(pthread_self());
    for (;;)
        pause();
}

// Calls `leave` from inside ZSTD_compressCCtx, when it allocates its tables.
void leave_from_allocator(void (*leave)())
{
    alignas(64) static thread_local char memory[1 << 14];
    ZSTD_customMem allocator = { [](void *way_out, size_t size) -> void * {
                                    if (size > sizeof memory)
                                        reinterpret_cast<void (*)()>(way_out)();
                                    return memory;
                                },
                                 [](void *, void *) {}, reinterpret_cast<void *>(leave) };
    compress(ZSTD_createCCtx_advanced(allocator));
    _exit(1);
}

} // namespace

extern "C" void *leave_by_throw(void *report)
try {
    Job job(report);
    fail();
} catch (const std::runtime_error &) {
    return nullptr;
}

extern "C" void *leave_by_exit(void *report)
{
    Job job(report);
    pthread_exit(nullptr);
}

extern "C" void *leave_by_cancel(void *report)
{
    Job job(report);
    cancel();
}

extern "C" void *throw_through_zstd(void *report)
{
    Job job(report);
    try {
        leave_from_allocator(fail);
    } catch (const std::runtime_error &) {
    }
    return nullptr;
}

extern "C" void *cancel_inside_zstd(void *report)
{
    Job job(report);
    leave_from_allocator(cancel);
    return nullptr;
}
