// evoc check: pairs programs with recordings, checks each, and sums up.
#include "runtime/support/Files.h"
#include "runtime/support/PlainText.h"
#include "tools/evoc/check/Finding.h"

#include <chrono>
#include <filesystem>
#include <fstream>

namespace evoc {
namespace {

namespace fs = std::filesystem;

/// One of the two may be empty.
struct Job {
  std::string program, recording;
};

Expected<std::vector<Job>> listFolder(const std::string &folder,
                                      const std::vector<std::string> &programs) {
  std::vector<Job> jobs;
  for (const std::string &program : programs) {
    const std::string recording = (folder / fs::path(program).stem()).concat(".jsonl");
    if (auto other = std::ranges::find(jobs, recording, &Job::recording); other != jobs.end())
      return badInput("{} and {} would share the recording '{}'", other->program, program,
                      recording);
    jobs.push_back({program, recording});
  }
  if (!programs.empty())
    return jobs;
  std::error_code error;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder, error))
    if (entry.path().extension() == ".jsonl")
      jobs.push_back({"", entry.path()});
  if (jobs.empty())
    return badInput("the folder '{}' holds no .jsonl file that can be read", folder);
  std::ranges::sort(jobs, {}, &Job::recording);
  return jobs;
}

Expected<std::vector<Job>> listJobs(const CheckOptions &options) {
  std::vector<std::string> programs = options.programs, recordings;
  // --against takes all the words that follow it.
  for (const std::string &word : options.recordings)
    (word.ends_with(".evo") ? programs : recordings).push_back(word);
  if (recordings.empty() && !options.recordings.empty())
    return badInput("--against takes recordings, and '{}' is a program",
                    options.recordings.front());
  if (programs.empty() && recordings.empty())
    return badInput("give a program, or --against a recording\nSee `evoc check --help`.");
  if (std::error_code error; recordings.size() == 1 && (recordings[0].ends_with('/') ||
                                                        fs::is_directory(recordings[0], error))) {
    if (options.update && !programs.empty())
      fs::create_directories(recordings[0], error);
    return listFolder(recordings[0], programs);
  }
  if (programs.size() > 1 && !recordings.empty() && programs.size() != recordings.size())
    return badInput("{} do not pair with {}; give one recording for each, or a folder",
                    countOf(programs.size(), "program"), countOf(recordings.size(), "recording"));

  std::vector<Job> jobs(std::max(programs.size(), recordings.size()));
  for (size_t i = 0; i < jobs.size(); ++i)
    jobs[i] = {programs.empty() ? "" : programs[i % programs.size()],
               recordings.empty() ? "" : recordings[i]};
  return jobs;
}

Expected<void> checkJunitPath(const CommandOptions &options, const std::vector<Job> &jobs) {
  const std::string &path = options.check.junitPath;
  if (path.empty())
    return {};
  for (const Job &job : jobs)
    EVOC_TRY(checkDistinctFiles({job.program}, {path}, {job.recording}));
  if (options.run.json && isStandardOutput(path))
    return badInput("--json needs standard output to itself; give --junit a file");
  // The imports and the inputs are not known yet, and none of them is XML.
  if (std::error_code ignored; fs::is_regular_file(path, ignored) && !isWrittenDirectly(path)) {
    char first = '<';
    std::ifstream(path) >> first;
    if (first != '<')
      return badInput("--junit would overwrite '{}', which is not XML", path);
  }
  return checkReplaceable(path);
}

Finding runJob(CommandOptions options, const Job &job) {
  const auto began = std::chrono::steady_clock::now();
  options.path = job.program;
  Expected<Finding> found =
      job.recording.empty() ? checkTargets(options) : checkAgainst(options, job.recording);
  Finding finding = found ? std::move(*found)
                          : Finding{.path = job.program.empty() ? job.recording : job.program,
                                    .error = found.error()};
  if (finding.error)
    finding.cases.push_back({job.recording.empty() ? "runs" : "against " + job.recording,
                             TestCase::Outcome::Error, formatError(*finding.error)});
  finding.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  return finding;
}

std::string formatJson(const std::vector<Finding> &findings, bool isSame) {
  Json checks = Json::array();
  for (const Finding &finding : findings) {
    checks.push_back({{"file", finding.path},
                      {"same", !finding.differs && !finding.error},
                      {"error", finding.error ? Json(finding.error->message) : Json()}});
    checks.back().update(finding.json);
  }
  return printJson({{"same", isSame}, {"checks", checks}});
}

std::string formatTally(const std::vector<Finding> &findings) {
  const auto failed =
      std::ranges::count_if(findings, [](auto &each) { return each.error.has_value(); });
  const auto different = std::ranges::count_if(findings, &Finding::differs);
  return fmt::format("\n{}: {} passed, {} different, {} with an error\n",
                     countOf(findings.size(), "check"), findings.size() - failed - different,
                     different, failed);
}

} // namespace

int checkCommand(const CommandOptions &options) {
  Expected<std::vector<Job>> jobs = listJobs(options.check);
  if (!jobs)
    return reportError(jobs.error());
  if (Expected<void> writable = checkJunitPath(options, *jobs); !writable)
    return reportError(writable.error());

  const std::string &junitPath = options.check.junitPath;
  const bool printsText = !options.run.json && !isStandardOutput(junitPath);
  std::vector<Finding> findings;
  int status = exitSuccess;
  auto note = [&](int other) { status = std::max(status, other); };
  for (const Job &job : *jobs) {
    const Finding &finding = findings.emplace_back(runJob(options, job));
    if (printsText)
      note(printResult(finding.text));
    note(finding.error     ? reportError(*finding.error)
         : finding.differs ? exitDifference
                           : exitSuccess);
  }
  if (options.run.json)
    note(printResult(formatJson(findings, status == exitSuccess)));
  else if (printsText && findings.size() > 1)
    note(printResult(formatTally(findings)));
  if (!junitPath.empty())
    if (Expected<void> written = replaceFile(junitPath, formatJunit(findings)); !written)
      note(reportError(written.error()));
  return status;
}

} // namespace evoc
