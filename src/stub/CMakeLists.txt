# The code that runs inside the target: an ELF file with no library and no relocation, which
# perfdbg embeds as data.
perfdbg_list_sources(sources)
list(FILTER sources EXCLUDE REGEX "/embed\\.c$")
add_executable(stub_code ${sources})
target_include_directories(stub_code PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(stub_code PRIVATE -O2 -g0 -fPIE -ffreestanding -fvisibility=hidden
    -mgeneral-regs-only -fno-stack-protector -fcf-protection=none -fasynchronous-unwind-tables
    -fomit-frame-pointer -fno-jump-tables -fno-sanitize=all -fno-lto
    "$<$<COMPILE_LANGUAGE:C>:${PERFDBG_WARNINGS}>")
target_link_options(stub_code PRIVATE -nostdlib -static-pie -fno-sanitize=all
    LINKER:--build-id,-T,${CMAKE_CURRENT_SOURCE_DIR}/stub.ld)
set_target_properties(stub_code PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/stub.ld)

add_library(stub STATIC embed.c)
target_link_libraries(stub PRIVATE perfdbg_options)
add_dependencies(stub stub_code)
set(stub_file ${CMAKE_CURRENT_BINARY_DIR}/stub_code)
set_source_files_properties(embed.c PROPERTIES
    COMPILE_DEFINITIONS STUB_FILE="${stub_file}" OBJECT_DEPENDS ${stub_file})
