// connector/foreign_properties.h: the properties in a catalog file that its connector does not take.
#pragma once
#include "connector/kinds.h"

// One that only tunes Trino joins the setup's `idle`. Another of Trino's is NOT_SUPPORTED, so that it fails
// only its catalog, unless it is for security. The rest are CONFIGURATION_INVALID, and name the nearest of
// `taken`. `families` are patterns for all that Trino's connector has; NULL if it has no more than `taken`.
MUST_USE bool foreign_property_check(const CatalogSetup *setup, Property property, NameList taken,
                                     const char *const *families, Error *err);
