/* daemon/report/escaped.h: JSON with more escapes than it needs, for places that read it as something else:
 * `<` could end a script element, and `#` start a CI runner's command. */
#pragma once
#include <stdio.h>

/* A stream that passes JSON on to `out`. `characters` are punctuation that JSON has only inside strings, and
 * outlive the stream. Closing it leaves `out` open. */
FILE *escaped_open(FILE *out, const char *characters);
