/* One read-only segment, and after it the page that the recorder maps for stub_state. The offset is
 * STUB_STATE_OFFSET in abi.h. */
ENTRY(stub_plain)
PHDRS {
    code PT_LOAD FILEHDR PHDRS FLAGS(5);
    note PT_NOTE;
    frames PT_GNU_EH_FRAME;
}
SECTIONS {
    . = SIZEOF_HEADERS;
    .note.gnu.build-id : { *(.note.gnu.build-id) } :code :note
    .text : { *(.text .text.* .rodata .rodata.*) } :code
    .eh_frame_hdr : { *(.eh_frame_hdr) } :code :frames
    .eh_frame : { *(.eh_frame) } :code
    /* The linker reserves three words here even if no symbol has an entry. Nothing reads them. */
    .got.plt : { *(.got.plt) } :code
    .variables : { *(.data .data.* .bss .bss.* .tdata .tbss COMMON .got) } :code
    .relocations : { *(.rela.* .relr.*) } :code
    ASSERT(SIZEOF(.variables) + SIZEOF(.relocations) == 0 && SIZEOF(.got.plt) <= 24,
           "the stub may have no variables and no relocations")
    ASSERT(. <= 0x8000, "the stub is larger than STUB_STATE_OFFSET (0x8000) bytes")
    HIDDEN(stub_state = . - ABSOLUTE(.) + 0x8000);
    /DISCARD/ : { *(.dynamic .dynsym .dynstr .hash .gnu.hash .interp .comment .note.*) }
}
