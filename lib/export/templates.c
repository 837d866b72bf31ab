// The C text that every export shares is kept in files of its own, which the assembler embeds.
#include "export/unit.h"

#define EMBED(name)                                                                                \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl gp_template_" #name "\n"                                                       \
            "gp_template_" #name ":\n"                                                             \
            ".incbin \"lib/export/templates/" #name ".in\"\n"                                      \
            ".byte 0\n"                                                                            \
            ".popsection")

EMBED(interface);
EMBED(network);
EMBED(table);
EMBED(step);
EMBED(fmi);
EMBED(unit);
