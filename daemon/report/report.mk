# html.c embeds these with .incbin, which the compiler's own list of dependencies does not see.
$(call objects,daemon/report/html.c): $(wildcard daemon/report/page*)
