// An edge that lies within a smooth surface is no obstacle to what slides over it. But two edges
// that cross at a slant have a normal that leans, and would trip the cloth.
#pragma once

#include "contact/contact.h"

// Turns the normal of two edges until it leans over no face at either. Returns whether it turned.
bool creases_level(const Contact *contact, const Pair *pair, Vec *normal);
