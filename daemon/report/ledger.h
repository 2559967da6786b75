/* daemon/report/ledger.h: a ledger as text, Markdown or JSON lines. */
#pragma once
#include <stdio.h>

#include "daemon/result/ledger.h"
#include "proto/request.h"

/* `baseline` may be null. Any other format gives text. */
void ledger_write(const struct ledger *ledger, const struct ledger *baseline, enum format format, FILE *out);
