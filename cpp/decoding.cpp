#include "decoding.h"

#include <stdexcept>
#include <utility>

#include "shortlist.h"

namespace dragoman {
namespace {

// A pass takes whole sentences until it has so many tokens, which bounds its scratch memory.
constexpr size_t kPassTokens = 128;

void require(bool condition, const char* fault) {
  if (!condition) throw std::invalid_argument(fault);
}

}  // namespace

Decoding::Decoding(const Model& model, const Kernels& kernels, Workspace& workspace,
                   const std::vector<int>& suppressed)
    : model_(model),
      kernels_(kernels),
      workspace_(workspace),
      suppressed_(model.shape.vocab_size),
      cache_(size_t(2) * std::max(1, model.shape.decoder_layers) * model.shape.inner()) {
  for (int id : suppressed) {
    require(id >= 0 && id < model.shape.vocab_size, "a suppressed id is outside the vocabulary");
    suppressed_[id] = 1;
  }
}

void Decoding::check(const std::vector<std::vector<int>>& sources) const {
  require(!model_.shape.mel_bands, "the model reads spectrograms");
  for (const auto& source : sources) {
    require(!source.empty(), "a source is empty");
    require(model_.shape.has_position(source.size() - 1), "a source is past the last position");
    for (int id : source)
      require(id >= 0 && id < model_.shape.source_vocab_size,
              "a source id is outside the vocabulary");
  }
}

void Decoding::check_target(const std::vector<int>& target) const {
  require(!target.empty(), "a target is empty");
  require(model_.shape.has_position(target.size() - 1), "a target is past the last position");
  for (int id : target)
    require(id >= 0 && id < model_.shape.vocab_size, "a token is outside the vocabulary");
}

int Decoding::free_slot() {
  int slot = 0;
  while (taken(slot)) ++slot;
  if (size_t(slot) == sources_.size()) sources_.emplace_back();
  return slot;
}

int Decoding::listen(std::span<const float> spectrogram) {
  const size_t pair = 2 * model_.shape.mel_bands;
  require(pair > 0 && model_.shape.decoder_layers > 0, "the model reads no spectrogram");
  require(!spectrogram.empty() && spectrogram.size() % pair == 0,
          "a spectrogram has the wrong shape");
  require(model_.shape.has_position(spectrogram.size() / pair - 1),
          "a spectrogram is past the last position");
  const Shape& shape = model_.shape;
  const int slot = free_slot(), count = int(spectrogram.size() / pair);
  auto unused = std::ranges::find_if(memories_, [](auto& each) { return each.use_count() == 1; });
  if (unused == memories_.end())
    unused = memories_.insert(unused, std::make_shared<Buffer<uint8_t>>());
  (*unused)->reserve(PackedHead::bytes(count, shape.d_k) * shape.heads * shape.decoder_layers);
  sources_[slot] = {{}, {}, *unused, count};
  tokens_.clear();
  for (int i = 0; i < count; ++i) tokens_.push_back(sources_[slot].token(0, i, nullptr, {}));
  Forward(model_, kernels_, workspace_.ready(), tokens_, spectrogram.data()).encode();
  return slot;
}

int Decoding::share(int slot) {
  require(taken(slot) && sources_[slot].heard, "a slot to share has no spectrogram");
  const int other = free_slot();
  sources_[other] = sources_[slot];
  return other;
}

std::vector<int> Decoding::add(const std::vector<std::vector<int>>& sources) {
  require(model_.shape.decoder_layers > 0, "the model has no decoder");
  check(sources);
  std::vector<int> slots;
  tokens_.clear();
  for (const auto& source : sources) {
    slots.push_back(free_slot());
    Source& own = sources_[slots.back()];
    own.ids = source;
    own.positions = int(source.size());
    for (size_t i = 0; i < source.size(); ++i) own.entries.push_back(cache_.make(nullptr));
    for (size_t i = 0; i < source.size(); ++i)
      tokens_.push_back({source[i], int(i), own.entries[i], own.entries, {}});
    if (tokens_.size() >= kPassTokens || slots.size() == sources.size()) {
      Forward(model_, kernels_, workspace_.ready(), tokens_).encode();
      tokens_.clear();
    }
  }
  return slots;
}

void Decoding::join(Decoding& peer, int start_id) {
  const int size = model_.shape.vocab_size;
  require(&peer != this && peer.members_.empty(), "a peer is an ensemble itself");
  require(peer.model_.shape.vocab_size == size, "a peer has another vocabulary");
  require(start_id >= 0 && start_id < size, "a start id is outside the vocabulary");
  members_.push_back({&peer, start_id});
}

void Decoding::drop(const std::vector<int>& slots) {
  for (int slot : slots) {
    require(taken(slot), "a slot to drop is not in use");
    for (const Member& member : members_)
      require(member.decoding->taken(slot), "a slot to drop is not in use by a peer");
  }
  release(slots);
  for (const Member& member : members_) member.decoding->release(slots);
}

void Decoding::release(const std::vector<int>& slots) {
  for (int slot : slots) {
    for (Half* entry : sources_[slot].entries) cache_.release(entry);
    sources_[slot].entries.clear();
    sources_[slot].heard.reset();
    sources_[slot].positions = 0;
  }
  for (Row& row : rows_)
    if (!taken(row.slot)) cache_.release(std::exchange(row.entry, nullptr));
}

void Decoding::encode(const std::vector<std::vector<int>>& sources, std::span<float> out) {
  check(sources);
  size_t layer_stride = 0;
  for (const auto& source : sources) layer_stride += source.size() * model_.shape.d_model;
  require(out.size() == layer_stride * model_.shape.encoder_layers,
          "the table does not match the tokens");
  float* rows = out.data();
  for (size_t first = 0, last = 0; first < sources.size(); first = last) {
    size_t count = 0;
    while (last < sources.size() && count < kPassTokens) count += sources[last++].size();
    paths_.resize(count);
    tokens_.clear();
    for (size_t at = first; at < last; ++at) {
      const std::span entries(paths_.data() + tokens_.size(), sources[at].size());
      for (size_t i = 0; i < entries.size(); ++i) {
        entries[i] = cache_.make(nullptr);
        tokens_.push_back({sources[at][i], int(i), entries[i], entries, {}});
      }
    }
    Forward(model_, kernels_, workspace_.ready(), tokens_).states(rows, layer_stride);
    rows += count * model_.shape.d_model;
    for (Half* entry : paths_) cache_.release(entry);
  }
}

// Adds a whole target's tokens to the next pass, with new entries in `path`.
void Decoding::lay_out(int slot, const std::vector<int>& target, Half** path) {
  for (size_t i = 0; i < target.size(); ++i) {
    path[i] = cache_.make(nullptr);
    tokens_.push_back(sources_[slot].token(target[i], int(i), path[i], {path, i + 1}));
  }
}

void Decoding::align(const std::vector<std::vector<int>>& sources,
                     const std::vector<std::vector<int>>& targets, int layer, float* out) {
  require(layer >= 0 && layer < model_.shape.decoder_layers, "there is no such layer");
  require(sources.size() == targets.size(), "sources and targets differ in number");
  for (const auto& target : targets) check_target(target);
  const int heads = model_.shape.heads;
  for (size_t first = 0, last = 0; first < targets.size(); first = last) {
    size_t count = 0;
    while (last < targets.size() && count < kPassTokens) count += targets[last++].size();
    const std::vector<int> slots = add({sources.begin() + first, sources.begin() + last});
    paths_.resize(count);
    tokens_.clear();
    for (size_t pair = first; pair < last; ++pair)
      lay_out(slots[pair - first], targets[pair], paths_.data() + tokens_.size());
    std::vector<float*> means;  // by row
    for (const Token& token : tokens_)
      means.push_back(std::exchange(out, out + token.source.size()));
    const auto average = [&](const Glance& g) {  // A row's heads come in order, on one thread.
      float* mean = means[g.row];
      for (size_t j = 0; g.layer == layer && j < tokens_[g.row].source.size(); ++j) {
        mean[j] = (g.head ? mean[j] : 0) + g.weights[j * g.stride];
        if (g.head == heads - 1) mean[j] /= float(heads);
      }
    };
    Forward(model_, kernels_, workspace_.ready(), tokens_).watch(layer, average);
    for (Half* entry : paths_) cache_.release(entry);
    release(slots);
  }
}

void Decoding::watch(int slot, const std::vector<int>& target,
                     const std::vector<std::pair<int, int>>& heads, std::span<float> out) {
  require(taken(slot), "a slot to watch is not in use");
  check_target(target);
  const int keys = sources_[slot].positions;
  require(out.size() == heads.size() * target.size() * keys, "the table does not match the tokens");
  int last_layer = 0;
  for (const auto& [layer, head] : heads) {
    require(
        layer >= 0 && layer < model_.shape.decoder_layers && head >= 0 && head < model_.shape.heads,
        "there is no such head");
    last_layer = std::max(last_layer, layer);
  }
  paths_.resize(target.size());
  tokens_.clear();
  lay_out(slot, target, paths_.data());
  const auto keep = [&](const Glance& g) {
    for (size_t i = 0; i < heads.size(); ++i) {
      if (heads[i] != std::pair(g.layer, g.head)) continue;
      float *weights = &out[(i * target.size() + g.row) * keys], sum = 0;
      for (int j = 0; j < keys; ++j) sum += weights[j] = g.weights[j * g.stride];
      for (int j = 0; j < keys; ++j) weights[j] /= sum;
    }
  };
  Forward(model_, kernels_, workspace_.ready(), tokens_).watch(last_layer, keep);
  for (Half* entry : paths_) cache_.release(entry);
}

void Decoding::check(std::span<const int32_t> slots, std::span<const int32_t> parents,
                     std::span<const int32_t> tokens) const {
  const size_t count = slots.size();
  require(count > 0 && parents.size() == count && tokens.size() == count,
          "rows are empty or differ in length");
  for (size_t i = 0; i < count; ++i) {
    require(taken(slots[i]), "a row's slot is not in use");
    require(tokens[i] >= 0 && tokens[i] < model_.shape.vocab_size,
            "a token is outside the vocabulary");
    const auto parent = size_t(parents[i]);
    require(parents[i] == -1 ||
                (parent < rows_.size() && rows_[parent].entry && rows_[parent].slot == slots[i]),
            "a row's parent is not a row of its sentence");
    require(parents[i] == -1 || model_.shape.has_position(rows_[parent].position + 1),
            "a row is past the last position");
  }
}

void Decoding::step(std::span<const int32_t> slots, std::span<const int32_t> parents,
                    std::span<const int32_t> tokens, const Prediction& prediction) {
  require(prediction.k >= 1, "k must be positive");
  check(slots, parents, tokens);
  for (const Member& member : members_) member.decoding->check(slots, parents, tokens);

  peers_.clear();
  for (const Member& member : members_)
    peers_.push_back(member.decoding->follow(slots, parents, tokens, member.start_id));
  extend(slots, parents);
  const bool has_shortlists = members_.empty() && model_.shape.sketch_rank;
  const int count = int(rows_.size());
  const int listed = arrange(has_shortlists ? prediction.shortlisted : nullptr);
  const Rows states = decode(tokens);

  const auto choice = [&](int first, int size) {
    return Choice{model_.output,
                  model_.shape.vocab_size,
                  kernels_,
                  workspace_,
                  suppressed_,
                  prediction,
                  states.part(first, size),
                  places_.data() + first,
                  peers_};
  };
  std::fill_n(prediction.wanted_log_probs, size_t(count) * prediction.wanted.width, -INFINITY);
  if (listed > 0) predict_sketched(model_, choice(0, listed), source_ids_.data());
  if (listed < count) predict(choice(listed, count - listed));
}

// A peer's part of a step. Its output is copied, since the next member may use the same workspace.
Peer Decoding::follow(std::span<const int32_t> slots, std::span<const int32_t> parents,
                      std::span<const int32_t> tokens, int start_id) {
  own_tokens_.assign(tokens.begin(), tokens.end());
  for (size_t i = 0; i < parents.size(); ++i)
    if (parents[i] == -1) own_tokens_[i] = start_id;
  extend(slots, parents);
  arrange(nullptr);
  const Rows states = decode(own_tokens_);
  uint8_t* kept = states_.reserve(round_up(states.count, 32) * states.stride);
  std::copy_n(states.data, states.count * states.stride, kept);
  return {&model_.output, {kept, states.stride, states.count}};
}

void Decoding::extend(std::span<const int32_t> slots, std::span<const int32_t> parents) {
  next_rows_.clear();
  size_t path_entries = 0;
  for (size_t i = 0; i < slots.size(); ++i) {
    const Row parent = parents[i] == -1 ? Row{slots[i], -1, nullptr} : rows_[parents[i]];
    next_rows_.push_back({slots[i], parent.position + 1, cache_.make(parent.entry)});
    path_entries += parent.position + 2;
  }
  for (const Row& row : rows_) cache_.release(row.entry);
  rows_.swap(next_rows_);
  paths_.resize(path_entries);
}

// The shortlisted rows go first, so that each kind is one run of rows. Gives their number.
int Decoding::arrange(const uint8_t* shortlisted) {
  const int count = int(rows_.size());
  places_.clear();
  for (int i = 0; shortlisted && i < count; ++i)
    if (shortlisted[i]) places_.push_back(i);
  const int listed = int(places_.size());
  for (int i = 0; i < count; ++i)
    if (!shortlisted || !shortlisted[i]) places_.push_back(i);
  return listed;
}

Rows Decoding::decode(std::span<const int32_t> tokens) {
  tokens_.clear();
  source_ids_.clear();
  Half** path = paths_.data();
  for (const int i : places_) {
    const Row& row = rows_[i];
    const Source& source = sources_[row.slot];
    Half** end = path + (model_.shape.recurrent ? std::min(row.position, 1) : row.position) + 1;
    Half** at = end;
    for (Half* entry = row.entry; at != path; entry = Cache::parent(entry)) *--at = entry;
    tokens_.push_back(source.token(tokens[i], row.position, row.entry, {path, end}));
    source_ids_.emplace_back(source.ids);
    path = end;
  }

  const Rows states = Forward(model_, kernels_, workspace_.ready(), tokens_).decode();
  // A recurrent decoder never looks further back than a row's own entry.
  if (model_.shape.recurrent)
    for (const Row& row : rows_) cache_.forget_parent(row.entry);
  return states;
}

}  // namespace dragoman
