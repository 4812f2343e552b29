void wait_for_first_call(void);

__attribute__((constructor)) static void on_load(void)
{
    wait_for_first_call();
}
