#include "codec/loaded_objects.h"

#include "process/start.h"

void ct_open_doors(void)
{
    ct_start();
}
