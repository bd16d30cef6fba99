#include "timestamps.h"

#include <algorithm>
#include <cmath>

namespace dragoman {

constexpr int kLastTimes = 50;

void Timestamps::mix(std::span<const int> written, int end_id, std::span<const int32_t> ids,
                     std::span<double> log_probs) const {
  const auto own = written.subspan(start);
  const auto is_time = [&](int id) { return id >= first_id; };
  const bool follows_time = !own.empty() && is_time(own.back());
  const bool has_closed = follows_time && own.size() > 1 && !is_time(own[own.size() - 2]);
  const auto last = std::find_if(own.rbegin(), own.rend(), is_time);
  const int earliest = last == own.rend() ? first_id : *last + !has_closed;
  const int latest = own.empty() ? first_id + latest_start : first_id + count;
  const bool takes_time = !follows_time || has_closed, takes_text = !own.empty() && !has_closed;
  const bool is_due = own.empty() || (!takes_time && own.back() < first_id + count - kLastTimes);

  size_t best = ids.size();
  double times = 0;
  for (size_t at = 0; at < ids.size(); ++at) {
    const int id = ids[at];
    if (!is_time(id)) {
      if (id == end_id ? is_due : id > end_id || !takes_text) log_probs[at] = -INFINITY;
      continue;
    }
    const bool fits = takes_time && id >= earliest && id <= latest && log_probs[at] > -INFINITY;
    if (fits) times += std::exp(log_probs[at]);
    if (!fits || (best < ids.size() && log_probs[at] <= log_probs[best])) {
      log_probs[at] = -INFINITY;
      continue;
    }
    if (best < ids.size()) log_probs[best] = -INFINITY;
    best = at;
  }
  if (best < ids.size()) log_probs[best] = own.empty() ? 0 : std::log(times);
}

}  // namespace dragoman
