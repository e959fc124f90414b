#include "stub/embed.h"

const unsigned char stub_file[] = {
#embed STUB_FILE
};

const size_t stub_file_size = sizeof stub_file;
