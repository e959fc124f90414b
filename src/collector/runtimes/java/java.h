/* The data source and runtime for the Java code of a JVM, which it records through the agent in
 * src/agent. */
#pragma once

#include "collector/recording/data_source.h"

extern const DataSource java_data_source;
