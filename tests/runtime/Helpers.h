// Small things that the runtime's tests share.
#ifndef EVOC_TESTS_RUNTIME_HELPERS_H
#define EVOC_TESTS_RUNTIME_HELPERS_H

#include "runtime/support/Error.h"
#include "runtime/support/Tensor.h"

#include <gtest/gtest.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>

namespace evoc::test {

template <class T>
Tensor makeTensor(ElementType element, std::vector<int64_t> shape, const std::vector<T> &values) {
  std::span bytes = std::as_bytes(std::span(values));
  return {{element, std::move(shape)}, {bytes.begin(), bytes.end()}};
}

inline Tensor scalar(float value) { return makeTensor<float>(ElementType::F32, {}, {value}); }
inline Tensor scalar(int32_t value) { return makeTensor<int32_t>(ElementType::I32, {}, {value}); }

template <class T> std::vector<T> valuesOf(std::span<const std::byte> bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

inline testing::AssertionResult contains(const std::string &text, std::string_view part) {
  return testing::AssertionResult(text.find(part) != std::string::npos) << "the text is: " << text;
}

template <class T> testing::AssertionResult succeeds(const Expected<T> &outcome) {
  return outcome ? testing::AssertionSuccess()
                 : testing::AssertionFailure() << outcome.error().message;
}

template <class T>
testing::AssertionResult fails(const Expected<T> &outcome, std::string_view part,
                               Error::Kind kind = Error::Kind::BadInput) {
  if (outcome)
    return testing::AssertionFailure() << "it succeeded";
  if (outcome.error().kind != kind)
    return testing::AssertionFailure() << "the wrong kind of error: " << outcome.error().message;
  return contains(outcome.error().message, part);
}

inline std::string readFile(const std::string &path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

inline void writeFile(const std::string &path, std::string_view bytes) {
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  std::ofstream(path) << bytes;
}

inline std::vector<std::string> readLines(const std::string &path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);)
    lines.push_back(line);
  return lines;
}

/// A test with an empty folder of its own.
class InFolder : public testing::Test {
protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::string path(const std::string &name) const { return folder + '/' + name; }
  auto fileCount() const { return std::distance(std::filesystem::directory_iterator(folder), {}); }

  std::string folder = testing::TempDir() + "evoc-test-XXXXXX";
};

} // namespace evoc::test

#endif
