// query/etc/names.h: telling a misspelt setting from one of Trino's that means nothing here.
#pragma once
#include "query/etc/config_file.h"

// Whether it is Stretto's, or one of Trino's everyday settings. Catalogs' properties are not among them.
bool etc_name_is_known(const char *name);
// config_read_properties(), which also fails for an unknown name that is near a known one, or begins with
// "stretto.". Another unknown name may be a later Trino's, and is left for the caller to report.
MUST_USE bool etc_read_settings(const ConfigFile *file, Properties *out);
