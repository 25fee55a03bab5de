// The outcome of checking a Program.

#ifndef RELAYOUT_VERIFY_VERDICT_H
#define RELAYOUT_VERIFY_VERDICT_H

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace relayout {

/// The obligation that a refuted Program breaks.
enum class Fault {
  None,
  /// A destination byte does not hold its element.
  WrongValue,
  /// A load reads scratch that nothing stored before it.
  UnwrittenRead,
  /// Two accesses conflict, and no barrier of enough scope orders them.
  Race,
  /// An access leaves its buffer, or a store leaves its view.
  OutOfBounds,
  Misaligned,
  /// Only some of the threads that a collective op joins reach it.
  Divergence,
  /// The entry or exit barrier is too weak for a neighbour in the same scratch,
  /// or a CTA is accessed that may not have started or may have moved on.
  Contract,
  /// A generic access and an asynchronous one have no proxy fence between them.
  Proxy,
  /// A wait may never end, or an op is in flight when its CTA exits.
  Deadlock,
};

/// Where a fault shows. A field that does not apply is empty.
struct Witness {
  /// One thread, or the two that race or diverge, and the CTA of each.
  std::vector<unsigned> threads;
  std::vector<unsigned> ctas;
  /// Numbered from 0, and their lines if the Program was read from text.
  std::vector<unsigned> instructions;
  std::vector<unsigned> lines;
  /// The coordinates of the element that was expected.
  std::vector<int64_t> element;
  /// The address within the buffer.
  std::optional<uint64_t> byte;
};

/// One fault of a kernel.
struct Finding {
  Fault fault;
  std::string message;
  Witness witness;
  /// For each of the witness's lines, the source's as "FILE:LINE", or empty.
  std::vector<std::string> sources;
};

struct Verdict {
  enum class Status { Proved, Refuted, Unknown };

  Status status = Status::Unknown;
  Fault fault = Fault::None;
  /// The witness if refuted, the reason if unknown, and what a proof assumes.
  std::string message;
  Witness witness;
  /// Whether it is unknown because the time ran out.
  bool timedOut = false;
  /// For a kernel: every distinct fault, of which the fields above are the
  /// first.
  std::vector<Finding> findings;
  /// For a kernel: its launch, and what else the verdict takes for granted.
  std::vector<std::string> assumptions;

  /// Makes it a refutation, if it is none yet.
  void add(Finding finding) {
    if (findings.empty())
      *this = {Status::Refuted,       finding.fault, finding.message,
               finding.witness,       false,         {},
               std::move(assumptions)};
    findings.push_back(std::move(finding));
  }
  bool proved() const { return status == Status::Proved; }
};

} // namespace relayout

#endif
