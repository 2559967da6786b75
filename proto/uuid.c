#include "proto/uuid.h"

#include <systemd/sd-id128.h>

struct short_text uuid_new(void)
{
    sd_id128_t id = SD_ID128_NULL;
    sd_id128_randomize(&id);
    struct short_text uuid;
    snprintf(uuid.text, sizeof uuid.text, SD_ID128_UUID_FORMAT_STR, SD_ID128_FORMAT_VAL(id));
    return uuid;
}
