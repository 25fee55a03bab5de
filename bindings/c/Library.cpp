#include "relayout.h"

#include "relayout/bindings/service/Service.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <cmath>

using namespace relayout;

// NOLINTBEGIN(readability-identifier-naming): the names are C's.

struct relayout_result {
  service::Answer answer;
  /// The parser keeps each string in a std::string, so it ends with a zero.
  llvm::json::Value fields;
};

static const llvm::json::Value &fieldAt(const relayout_result *result,
                                        const char *path) {
  static const llvm::json::Value absent = nullptr;
  const llvm::json::Value *field = result && path ? &result->fields : nullptr;
  for (StringRef step : llvm::split(path ? path : "", '.')) {
    if (!field)
      break;
    size_t index = 0;
    if (const llvm::json::Object *object = field->getAsObject())
      field = object->get(step);
    else if (const llvm::json::Array *list = field->getAsArray();
             list && llvm::to_integer(step, index, 10) && index < list->size())
      field = &(*list)[index];
    else
      field = nullptr;
  }
  return field ? *field : absent;
}

relayout_result *relayout_call(const char *operation,
                               const relayout_option *options,
                               size_t count) try {
  SmallVector<service::Option> given;
  for (relayout_option option : ArrayRef(options, options ? count : 0))
    if (option.value)
      given.push_back({option.name ? option.name : "", option.value});
  service::Answer answer = service::answer(operation ? operation : "", given);
  llvm::json::Value fields = llvm::cantFail(llvm::json::parse(answer.json));
  return new relayout_result{std::move(answer), std::move(fields)};
} catch (const std::bad_alloc &) {
  return nullptr;
}

void relayout_free(relayout_result *result) { delete result; }

relayout_status relayout_status_of(const relayout_result *result) {
  return result ? relayout_status(exitStatusOf(result->answer.status))
                : RELAYOUT_UNKNOWN;
}

const char *relayout_json(const relayout_result *result) {
  return result ? result->answer.json.c_str() : "{}";
}

const char *relayout_text(const relayout_result *result, const char *path) {
  return fieldAt(result, path).getAsString().value_or(StringRef()).data();
}

double relayout_number(const relayout_result *result, const char *path) {
  const llvm::json::Value &field = fieldAt(result, path);
  if (std::optional<bool> flag = field.getAsBoolean())
    return *flag;
  return field.getAsNumber().value_or(NAN);
}

size_t relayout_count(const relayout_result *result, const char *path) {
  const llvm::json::Array *list = fieldAt(result, path).getAsArray();
  return list ? list->size() : 0;
}

const char *relayout_version() { return service::version(); }

// NOLINTEND(readability-identifier-naming)
