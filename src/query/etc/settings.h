// query/etc/settings.h: a node's own settings, which Trino takes from three files.
#pragma once
#include "query/etc/etc.h"

// Later ones prevail.
enum { CONFIG_PROPERTIES, NODE_PROPERTIES, JVM_CONFIG, NODE_FILE_COUNT };

// A path is NULL if there is no such file. `config` has its defaults.
MUST_USE bool etc_read_node(const ConfigFile files[NODE_FILE_COUNT], const char *directory, EtcUse use,
                            Config *config);
// For a setting that nothing has taken: reports it, or fails if it would have made anything safer.
MUST_USE bool etc_pass_over(const ConfigFile *file, Property setting);
