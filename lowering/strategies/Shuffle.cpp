// Conversions within a warp: select, shuffle, select.
//
// In one shuffle each lane offers one word, and reads the offer of any lane.
// Take four lanes with two words each:
//
//                 lane 0    lane 1    lane 2    lane 3
//     has         0 1       2 3       4 5       6 7       word 1, lanes (2, 4)
//     wants       0 2       1 3       4 6       5 7       word 2, lanes (1, 4)
//
// For their first words, lanes 0 and 1 want 0 and 1. Lane 0 has both and can
// offer only one: a collision. So let the odd lanes swap their two words, with
// a select before and a select after:
//
//     sent        0 1       3 2       4 5       7 6       word 1, lanes (3, 4)
//     received    0 2       3 1       4 6       7 5       word 2, lanes (3, 4)
//
// Now every column of words comes from four different lanes. Both sides have
// the same lane vectors, so the first words need no shuffle at all; the second
// ones go to the lane's neighbour. `ship` looks for just such vectors. `swap`
// settles for any without a collision, which always exist.

#include "relayout/lowering/registers/LaneRoute.h"
#include "relayout/lowering/search/Exchange.h"
#include "relayout/lowering/strategies/Strategies.h"

namespace relayout {
namespace {

/// `destination` with words that can travel whole. Where the sides share too
/// few slots to fill a word, lanes fetch bytes that they do not need.
RegisterLayout inWholeWords(const RegisterLayout &source,
                            const RegisterLayout &destination) {
  BitMatrix bytes;
  for (unsigned position = 0; position < RegisterLayout::maxByteBits;
       ++position) {
    BitMatrix choices = complement(
        bytes,
        concat({commonSlots(source, destination, position), source.slots}));
    if (!choices.empty())
      bytes.push_back(choices.front());
  }
  // Words that one select will join come first, so that they travel together.
  BitMatrix arriving = complement(source.slots, destination.slots);
  return {bytes,
          complement(bytes, concat({destination.bytes(), arriving,
                                    destination.words()})),
          destination.threads};
}

/// Offers the shuffles that deliver `received` once selects have given the
/// source the thread vectors `sentThreads`.
void offerShuffles(const Conversion &conversion, Columns sentThreads,
                   const RegisterLayout &received, Shortlist &list) {
  const RegisterLayout &source = conversion.source;
  unsigned laneBits = conversion.threadBits.lane;
  Columns sentLanes = sentThreads.take_front(laneBits);

  // The lane to read, XOR the reader's own: a part from the thread bits, and a
  // part from the number of the word.
  Span lanes(sentLanes);
  BitMatrix laneByThread;
  for (auto [from, to] : llvm::zip_equal(sentThreads, received.threads))
    laneByThread.push_back(lanes.coordinatesOf(from ^ to));
  bool isButterfly = isZero(laneByThread);

  // Where there is a choice, a butterfly avoids other lanes, to skip shuffles;
  // otherwise all words are shuffled, and other lanes spare selects.
  Span holders(isButterfly ? concat({source.slots, sentLanes})
                           : concat({sentLanes, source.slots}));
  RegisterLayout sent(received.bytes(), {}, sentThreads);
  BitMatrix laneByWord;
  for (Bits word : received.words()) {
    Bits lane =
        holders.coordinatesOf(word) >> (isButterfly ? source.slots.size() : 0) &
        lowMask(laneBits);
    laneByWord.push_back(lane);
    sent.slots.push_back(word ^ multiply(sentLanes, lane));
  }

  LaneRoute route(*conversion.target, laneByThread, laneByWord);
  offerExchange(source, conversion.destination,
                {sent, received, route.work(), route.numStaying()}, list, [&] {
                  return Candidate{route.describe(),
                                   [=](ProgramBuilder &builder, Words words) {
                                     return route.build(builder,
                                                        std::move(words));
                                   }};
                });
}

/// Chooses lane vectors for both sides under which no two lanes want different
/// words of one lane in one shuffle.
///
/// A reader's lane vector collides if it is a sum of the source's slots and of
/// vectors already served: two readers then want words that one lane has.
class LaneMatching {
public:
  LaneMatching(const Conversion &conversion, RegisterLayout &received)
      : source(conversion.source), received(received),
        sourceLanes(conversion.threadBits.lanesOf(source)),
        holders(concat({source.slots, sourceLanes})), reached(source.slots) {
    BitMatrix residues;
    for (Bits lane : sourceLanes)
      residues.push_back(reached.reduce(lane));
    replicaLanes = kernel(residues);

    SmallVector<Bits *> colliding;
    for (Bits &lane : llvm::MutableArrayRef(received.threads)
                          .take_front(sourceLanes.size())) {
      if (reached.extend(lane))
        serve(lane);
      else
        colliding.push_back(&lane);
    }
    // The remedies, cheapest first.
    for (Bits *lane : colliding)
      if (!shareTheWord(*lane) && !askAReplica(*lane) && !stagger(*lane))
        fetchBoth(*lane);
    assert(rank(servers) == servers.size() && "a lane would offer two words");
  }

  /// The vectors that selects must give to the source's lanes.
  BitMatrix sentLanes() const {
    Span known(concat({servers, identityMatrix(sourceLanes.size())}));
    BitMatrix images = concat({moved, sourceLanes});
    BitMatrix lanes;
    for (unsigned bit = 0; bit < sourceLanes.size(); ++bit)
      lanes.push_back(multiply(images, known.coordinatesOf(unitVector(bit))));
    return lanes;
  }

private:
  /// Has `vector` sent by the lane that holds it, or by a replica of that lane.
  void serve(Bits vector, Bits replica = 0) {
    moved.push_back(vector);
    servers.push_back(holders.coordinatesOf(vector) >> source.slots.size() ^
                      replica);
  }

  /// If both readers want the same data, at most in another order, they read
  /// the same word.
  bool shareTheWord(Bits &lane) {
    std::optional<Bits> sum = Span(concat({moved, received.slots})).solve(lane);
    if (sum)
      lane = multiply(moved, *sum & lowMask(moved.size()));
    return sum.has_value();
  }

  /// If two lanes have the data, each serves one reader.
  bool askAReplica(Bits lane) {
    if (replicaLanes.empty())
      return false;
    serve(lane, replicaLanes.pop_back_val());
    return true;
  }

  /// One reader takes its words in another order, and so starts at another
  /// lane. In the example, lane vector 1 becomes 1 ^ 2.
  bool stagger(Bits &lane) {
    for (Bits word : received.words())
      if (reached.extend(word)) {
        lane ^= word;
        serve(lane);
        return true;
      }
    return false;
  }

  /// Both readers take both words, and select afterwards: twice the shuffles.
  void fetchBoth(Bits &lane) {
    received.slots.push_back(std::exchange(lane, 0));
  }

  const RegisterLayout &source;
  RegisterLayout &received;
  Columns sourceLanes;
  Span holders;
  /// The source's slots and `moved`.
  Span reached;
  /// Unused lane differences between lanes that hold the same data.
  BitMatrix replicaLanes;
  /// A basis of what one shuffle moves, and the lane that sends each vector.
  BitMatrix moved;
  BitMatrix servers;
};

} // namespace

void proposeShip(const Conversion &conversion, Shortlist &list) {
  if (!conversion.staysInWarp())
    return;
  RegisterLayout received =
      inWholeWords(conversion.source, conversion.destination);
  std::optional<BitMatrix> threads =
      Aligner(conversion.source, received).meetAll();
  if (!threads)
    return;
  received.threads = *threads;
  offerShuffles(conversion, *threads, received, list);
}

void proposeSwap(const Conversion &conversion, Shortlist &list) {
  if (!conversion.staysInWarp())
    return;
  const RegisterLayout &source = conversion.source;
  RegisterLayout received = inWholeWords(source, conversion.destination);
  BitMatrix sentThreads = LaneMatching(conversion, received).sentLanes();

  // What the other thread bits change must be a lane, or else be selected.
  unsigned laneBits = conversion.threadBits.lane;
  Span holders(concat({sentThreads, source.slots}));
  for (unsigned bit = laneBits; bit < source.threads.size(); ++bit) {
    Bits sum =
        holders.coordinatesOf(source.threads[bit] ^ received.threads[bit]);
    sentThreads.push_back(source.threads[bit] ^
                          multiply(source.slots, sum >> laneBits));
  }
  offerShuffles(conversion, sentThreads, received, list);
}

} // namespace relayout
