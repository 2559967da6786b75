/* daemon/host/metadata.h: which classes of a .NET assembly name which others in an attribute, read from
 * the file's ECMA-335 tables. Classes go by their bare names: no namespace, outer class or type arguments. */
#pragma once
#include "proto/mem.h"

struct class_link {
    const char *from, *to;
};

typedef VEC(struct class_link) class_link_vec;

/* Links each class that bears `attribute`, itself, on a method or through a base class, to the type that is
 * the attribute's type argument or first argument. A file that is not an assembly has no links. */
void metadata_links(const char *image, size_t size, const char *attribute, struct arena *arena,
                    class_link_vec *into);

/* "Inner" for "Ns.Outer+Inner`1[[System.Int32]], Assembly" or "Ns.Outer+Inner(1)". */
char *metadata_bare_name(struct arena *arena, const char *name, size_t length);
