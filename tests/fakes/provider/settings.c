/* A file of its own, so that the compiler cannot fold the placeholder into its readers. */
#include "settings.h"

const char fake_settings[128] = "@settings@";
