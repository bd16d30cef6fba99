// The rules by which Whisper writes times between its words. The plain twin, which explains them,
// is search/timestamps.py.
#pragma once

#include <cstdint>
#include <span>

namespace dragoman {

struct Timestamps {
  int first_id = 0, count = 0;  // With no times, there are no rules.
  int latest_start = 0, start = 0;

  bool applies(int length) const { return count > 0 && length >= start; }
  // Changes the candidates of the hypothesis that has `written` these tokens.
  void mix(std::span<const int> written, int end_id, std::span<const int32_t> ids,
           std::span<double> log_probs) const;
};

}  // namespace dragoman
