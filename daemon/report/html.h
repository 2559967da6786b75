/* daemon/report/html.h: the data behind report.html. */
#pragma once
#include "daemon/report/sheet.h"

/* JSON that is safe inside a script element. page.js says how it is laid out. */
void html_put_data(const struct sheet *sheet, FILE *out);
