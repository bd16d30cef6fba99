// Predictions from a shortlist: true logits for a few ids, and a softmax over those alone. The ids
// come from a rough pass through the model's sketch.
#pragma once

#include "model.h"
#include "predict.h"

namespace dragoman {

// `sources` has each row's source ids, which a model with one vocabulary may want to copy.
void predict_sketched(const Model& model, const Choice& choice,
                      const std::span<const int>* sources);

}  // namespace dragoman
