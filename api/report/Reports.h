// Results in words, and as JSON. Every interface gives the same.
// An `add` function adds attributes to an open object.

#ifndef RELAYOUT_API_REPORT_REPORTS_H
#define RELAYOUT_API_REPORT_REPORTS_H

#include "relayout/api/Explain.h"
#include "relayout/api/ExplainKernel.h"
#include "relayout/api/RewriteTtgir.h"
#include "relayout/api/Tma.h"
#include "relayout/api/report/Words.h"
#include "relayout/core/syntax/SourceLines.h"
#include "relayout/core/text/DerivedText.h"

namespace relayout::report {

/// As in "out_of_bounds".
StringRef faultName(Fault fault);

/// `verdict` and, where they apply, `message`, `fault` and the witness.
void addJudgement(llvm::json::OStream &json, const Judgement &judgement);
/// The same, with a kernel's findings and assumptions.
void addCheck(llvm::json::OStream &json, const Judgement &judgement);
/// The verdict on a kernel and its findings, in lines.
std::string describeCheck(const Judgement &judgement);
/// The lines of a finding's instructions, between the nearest that wait or
/// order.
std::string quoteSurroundings(const Finding &finding, const SourceLines &lines);
void addWitness(llvm::json::OStream &json, const Witness &witness);
/// The strategy and its summary, the cycles, the scratch and the barriers.
void addPlan(llvm::json::OStream &json, const Plan &plan);
/// The strategy, the predicted cycles and every field of the Work.
void addPlanFigures(llvm::json::OStream &json, const Plan &plan,
                    const Transfer &transfer);

void addRewrittenOp(llvm::json::OStream &json, const RewrittenOp &op);

/// In plain words, under headings.
std::string describe(const Transfer &transfer, const Explanation &explanation);
void addExplanation(llvm::json::OStream &json, const Transfer &transfer,
                    const Explanation &explanation);

std::string describe(const KernelExplanation &explanation);
void addInstruction(llvm::json::OStream &json,
                    const PricedInstruction &instruction,
                    ArrayRef<ArrayAdvice> advice);

std::string describe(const tma::Plan &plan, const tma::Request &request);
void addTmaPlan(llvm::json::OStream &json, const tma::Plan &plan,
                const tma::Request &request);

/// One line on what it is, and its padding.
std::string describeType(const AnyType &type);
/// A line for each bit of the register, lane, warp and block number.
std::string describeBases(const AnyType &type);
/// `text` is what `type` was read from.
void addType(llvm::json::OStream &json, const AnyType &type, StringRef text);

} // namespace relayout::report

#endif
