# Builds a program on the installed library. If pkg-config does not find it, set
# PKG_CONFIG_PATH=PREFIX/lib/pkgconfig.
CPPFLAGS += $(shell pkg-config --cflags greypipe)
LDLIBS += $(shell pkg-config --libs greypipe)

last-row: last-row.c
