// A proof, far cheaper than a search, that a lone cloth does not meet itself. Seen along some axis,
// every face shows its front, and the border goes once round a point without turning back. Then no
// two parts of the cloth hide each other (Volino and Magnenat-Thalmann 1994).
#pragma once

#include "contact/contact.h"
#include "core/dispatch.h"

// Whether that holds all the way from `from` to `to`, and there is nothing else to search for.
DECLARE_KERNEL(bool, unfolded_throughout, const Contact *contact);
