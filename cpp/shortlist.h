// Avoids most of the output projection. The model's sketch gives rough logits at a fraction of the
// cost, and only the several hundred ids that it favours get their true ones.
//
// A row's shortlist depends on that row and its source alone.
#pragma once

#include "predict.h"

namespace dragoman {

// `sources` is [choice.rows.count]: each row's source, whose ids it can always copy.
void predict_shortlisted(const Choice& choice, const std::span<const int>* sources);

}  // namespace dragoman
