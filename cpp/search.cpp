#include "search.h"

#include <algorithm>
#include <chrono>
#include <ranges>
#include <stdexcept>

namespace dragoman {
namespace {

constexpr int kIdBits = 21;

bool contains(const std::vector<int32_t>& ids, int id) {
  return std::ranges::find(ids, id) != ids.end();
}

// Lays out each row's `list(row)` in `table`.
template <class F>
IdLists tabulate(std::vector<int32_t>& table, size_t rows, const F& list) {
  size_t width = 0;
  for (size_t r = 0; r < rows; ++r) width = std::max(width, list(r).size());
  table.assign(rows * width, -1);
  for (size_t r = 0; r < rows && width; ++r) std::ranges::copy(list(r), table.begin() + r * width);
  return {table.data(), int(width)};
}

}  // namespace

double Search::Sentence::penalty(int length) const {
  return std::pow(request.paper_penalty ? (5 + length) / 6.0 : length, request.length_penalty);
}

std::vector<int> Search::Sentence::tokens(int node) const {
  std::vector<int> found;
  for (; node >= 0; node = tree[node].parent) found.push_back(tree[node].token);
  std::ranges::reverse(found);
  return found;
}

// The row's own token is not in the tree.
void Search::Sentence::finish(const Row& row, bool ended) {
  Hypothesis hypothesis{tokens(row.node), row.log_prob, row.log_prob / penalty(row.length), ended};
  if (!ended) hypothesis.tokens.push_back(row.token);
  const auto worse = [&](const Hypothesis& other) { return other.score < hypothesis.score; };
  const auto place = std::ranges::find_if(finished, worse);
  finished.insert(place, std::move(hypothesis));
  if (int(finished.size()) > request.beam) finished.pop_back();
}

bool Search::Sentence::is_settled(const Row& best) const {
  if (int(finished.size()) < request.beam) return false;
  if (request.stopping == Stopping::early || request.beam == 1) return true;
  const bool may_grow = request.stopping == Stopping::unbeaten_ever && request.length_penalty > 0;
  return best.log_prob / penalty(may_grow ? request.limit : best.length) <= finished.back().score;
}

int Search::add(int slot, Request request) {
  if (slot < 0 || request.beam < 1) throw std::invalid_argument("no such slot or beam");
  if (size_t(slot) >= sentences_.size()) sentences_.resize(slot + 1);
  rows_.push_back({slot, -1, start_id_, 0, -1, request.start_log_prob, 0});
  sentences_[slot] = {std::move(request), {}, {}};
  return int(rows_.size()) - 1;
}

std::vector<int> Search::drop(const std::vector<int>& slots) {
  decoding_.drop(slots);
  const auto is_dropped = [&](const Row& row) { return std::ranges::count(slots, row.slot) > 0; };
  std::vector<int> kept;
  for (size_t r = 0; r < rows_.size(); ++r)
    if (!is_dropped(rows_[r])) kept.push_back(int(r));
  std::erase_if(rows_, is_dropped);
  return kept;
}

void Search::constrain(int row, Limits limits) {
  if (row < 0 || size_t(row) >= rows_.size()) throw std::invalid_argument("there is no such row");
  limits_.resize(std::max(limits_.size(), rows_.size()));
  constrained_.resize(rows_.size());
  limits_[row] = std::move(limits);
  constrained_[row] = 1;
}

std::vector<Result> Search::run(double seconds) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::duration<double>(seconds);
  for (;;) {
    limits_.resize(std::max(limits_.size(), rows_.size()));
    constrained_.resize(rows_.size());
    for (size_t r = 0; r < rows_.size(); ++r) complete_limits(int(r));
    predict();
    std::vector<Result> results = advance();
    heirs_.clear();
    for (size_t r = 0; r < rows_.size(); ++r)
      if (constrained_[rows_[r].parent])
        heirs_.push_back({int(r), rows_[r].parent, rows_[r].token});
    constrained_.clear();
    if (!results.empty() || !heirs_.empty() || Clock::now() >= deadline) return results;
  }
}

// Adds what the row's request asks for to what `constrain` said.
void Search::complete_limits(int r) {
  const Row& row = rows_[r];
  const Sentence& sentence = sentences_[row.slot];
  const Request& request = sentence.request;
  auto& [allowed, banned, rewards, backoff_penalty] = limits_[r];
  if (!constrained_[r]) {
    allowed.clear();
    banned.clear();
    rewards.clear();
    backoff_penalty = 0;
  }
  if (size_t(row.length) < request.prefix.size()) allowed.assign(1, request.prefix[row.length]);
  if (const int head = request.no_repeat_ngram - 1; head >= 0) {
    std::vector<int> history = sentence.tokens(row.node);
    history.insert(history.begin(), start_id_);
    for (int at = 0; at + head < int(history.size()); ++at)
      if (std::equal(history.end() - head, history.end(), history.begin() + at))
        banned.push_back(history[at + head]);
  }
  if (request.guide.applies(row.length)) {
    const auto own = std::ptrdiff_t(rewards.size());
    for (const int id : request.guide.ids())
      if (!std::ranges::count(rewards.begin(), rewards.begin() + own, id, &Reward::first))
        rewards.emplace_back(id, -backoff_penalty);
  }
  std::erase_if(rewards, [&, r](const Reward& reward) {
    const Limits& limits = limits_[r];
    return contains(limits.banned, reward.first) ||
           !(limits.allowed.empty() || contains(limits.allowed, reward.first));
  });
  // A rewarded id comes as a wanted one alone, or it could be a candidate twice.
  for (const Reward& reward : rewards) banned.push_back(reward.first);
  if (const Timestamps& times = request.timestamps; times.applies(row.length)) {
    banned.push_back(end_id_);  // The times need no ban, since the decoding suppresses them.
    rewards.emplace_back(end_id_, 0);
    for (int i = 0; i < times.count; ++i) rewards.emplace_back(times.first_id + i, 0);
  }
}

void Search::predict() {
  const size_t count = rows_.size();
  for (auto* column : {&slots_, &parents_, &tokens_}) column->clear();
  shortlisted_.clear();
  int k = 0;
  for (const Row& row : rows_) {
    const Request& request = sentences_[row.slot].request;
    slots_.push_back(row.slot);
    parents_.push_back(row.parent);
    tokens_.push_back(row.token);
    shortlisted_.push_back(request.shortlisted);
    k = std::max(k, request.beam + 1);  // One of a row's best may be the end token.
  }
  const IdLists allowed =
      tabulate(allowed_, count, [&](size_t r) { return std::span(limits_[r].allowed); });
  const IdLists banned =
      tabulate(banned_, count, [&](size_t r) { return std::span(limits_[r].banned); });
  const IdLists wanted =
      tabulate(wanted_, count, [&](size_t r) { return std::views::keys(limits_[r].rewards); });
  best_ids_.resize(count * k);
  best_log_probs_.resize(best_ids_.size());
  wanted_log_probs_.resize(wanted_.size());
  decoding_.step(slots_, parents_, tokens_,
                 {k, shortlisted_.data(), allowed, banned, wanted, best_ids_.data(),
                  best_log_probs_.data(), wanted_log_probs_.data()});
}

std::vector<Result> Search::advance() {
  const int count = int(rows_.size());
  std::vector<Result> results;
  std::vector<int> done;
  next_rows_.clear();
  for (int first = 0, last = 0; first < count; first = last) {
    const Row& leader = rows_[first];
    while (last < count && rows_[last].slot == leader.slot) ++last;
    Sentence& sentence = sentences_[leader.slot];
    const size_t own = next_rows_.size();
    rank(first, last);
    select(sentence);
    if (next_rows_.size() > own && !sentence.is_settled(next_rows_[own])) continue;

    next_rows_.resize(own);
    if (sentence.finished.empty())  // Its constraints left no way on.
      sentence.finished = {{sentence.tokens(leader.node), leader.log_prob, leader.log_prob, false}};
    results.push_back({leader.slot, std::move(sentence.finished)});
    done.push_back(leader.slot);
  }
  rows_.swap(next_rows_);
  if (!done.empty()) decoding_.drop(done);
  return results;
}

// Updates the scores of one sentence's candidates, prunes them, and sorts those that are left.
void Search::rank(int first, int last) {
  const size_t k = best_ids_.size() / rows_.size(), wanted = wanted_.size() / rows_.size();
  Sentence& sentence = sentences_[rows_[first].slot];
  Request& request = sentence.request;
  candidates_.clear();
  double best = -INFINITY;
  for (int r = first; r < last; ++r) {
    const Row& row = rows_[r];
    const uint64_t last_two = row.suffix & ((uint64_t(1) << 2 * kIdBits) - 1);
    const Limits& limits = limits_[r];
    ids_.assign(&best_ids_[r * k], &best_ids_[r * k] + k);
    scores_.assign(&best_log_probs_[r * k], &best_log_probs_[r * k] + k);
    for (double& score : scores_) score -= limits.backoff_penalty;
    for (size_t at = 0; at < limits.rewards.size(); ++at) {
      ids_.push_back(limits.rewards[at].first);
      scores_.push_back(wanted_log_probs_[r * wanted + at] + limits.rewards[at].second);
    }
    if (request.guide.applies(row.length))
      request.guide.mix(sentence.tokens(row.node), ids_, scores_);
    if (request.timestamps.applies(row.length))
      request.timestamps.mix(sentence.tokens(row.node), end_id_, ids_, scores_);
    for (size_t at = 0; at < ids_.size(); ++at) {
      const bool too_short = row.length + 1 < request.min_length && ids_[at] == end_id_;
      if (!(scores_[at] > -INFINITY) || too_short) continue;
      const double log_prob = row.log_prob + (row.length < request.given ? 0 : scores_[at]);
      if (log_prob < best - request.gap) continue;
      best = std::max(best, log_prob);
      candidates_.push_back({row.slot, r, ids_[at], row.length + 1, row.node, log_prob,
                             last_two << kIdBits | uint64_t(ids_[at])});
    }
  }
  std::erase_if(candidates_, [&](const Row& row) { return row.log_prob < best - request.gap; });
  if (candidates_.size() > 1)
    std::ranges::stable_sort(candidates_, std::ranges::greater(), &Row::log_prob);
}

// Sets aside the ranked candidates that end, and goes on with the best of the others.
void Search::select(Sentence& sentence) {
  const Request& request = sentence.request;
  const size_t own = next_rows_.size();
  for (size_t rank = 0; rank < candidates_.size(); ++rank) {
    Row row = candidates_[rank];
    if (row.token == end_id_ || row.length >= request.limit || row.log_prob < request.floor) {
      if (int(rank) < request.beam) sentence.finish(row, row.token == end_id_);
    } else if (int(next_rows_.size() - own) < request.beam &&
               !(request.gap < INFINITY && !request.no_repeat_ngram && recombines(row, own))) {
      sentence.tree.push_back({row.token, row.node});
      row.node = int(sentence.tree.size()) - 1;
      next_rows_.push_back(row);
    }
  }
}

bool Search::recombines(const Row& candidate, size_t first) const {
  const auto alike = [&](const Row& better) {
    return better.suffix == candidate.suffix && !constrained_[better.parent];
  };
  return !constrained_[candidate.parent] &&
         std::any_of(next_rows_.begin() + first, next_rows_.end(), alike);
}

}  // namespace dragoman
