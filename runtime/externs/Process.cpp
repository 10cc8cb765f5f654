#include "runtime/externs/Process.h"

#include "runtime/externs/Environment.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace evoc {
namespace {

void closeIfOpen(int &descriptor) {
  if (descriptor >= 0)
    close(std::exchange(descriptor, -1));
}

/// Closes the ends that nobody has taken.
struct Pipe {
  std::array<int, 2> ends{-1, -1};

  Pipe() = default;
  Pipe(const Pipe &) = delete;
  Pipe &operator=(const Pipe &) = delete;
  ~Pipe() {
    for (int &end : ends)
      closeIfOpen(end);
  }

  int take(size_t end, bool waits = false) {
    if (!waits)
      fcntl(ends[end], F_SETFL, O_NONBLOCK);
    return std::exchange(ends[end], -1);
  }
};

std::vector<char *> pointersTo(std::vector<std::string> &words) {
  std::vector<char *> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string &word : words)
    pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// `streams` become its first three descriptors, with -1 for none. Group 0 is a new one.
Expected<pid_t> spawnShell(std::vector<std::string> words, std::array<int, 3> streams, pid_t group,
                           const std::string &variable) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; number < std::ssize(streams); ++number) {
    if (streams[number] >= 0)
      posix_spawn_file_actions_adddup2(&actions, streams[number], number);
    else
      posix_spawn_file_actions_addopen(&actions, number, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setpgroup(&attributes, group);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> environment = environmentOfCommand(variable);
  words.insert(words.begin(), {"sh", "-c"});
  pid_t child = 0;
  const int error = posix_spawn(&child, "/bin/sh", &actions, &attributes, pointersTo(words).data(),
                                pointersTo(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    return runFailure("cannot start a process: {}", std::strerror(error));
  return child;
}

/// Takes a bounded amount, so that a flood cannot hold the caller. Closes it at its end.
void readSome(int &descriptor, std::string &text) {
  constexpr int mostBlocks = 64;
  std::array<char, 1 << 14> block;
  for (int blocks = 0; descriptor >= 0 && blocks < mostBlocks; ++blocks) {
    const ssize_t count = read(descriptor, block.data(), block.size());
    if (count == 0)
      closeIfOpen(descriptor);
    if (count > 0)
      text.append(block.data(), count);
    if (count < std::ssize(block))
      return;
  }
}

} // namespace

Expected<std::unique_ptr<Process>> Process::start(const std::string &command,
                                                  const std::vector<std::string> &arguments,
                                                  const std::string &variable) {
  Pipe lifeline, input, output, errors;
  for (Pipe *pipe : {&lifeline, &input, &output, &errors})
    if (pipe2(pipe->ends.data(), O_CLOEXEC) != 0)
      return runFailure("cannot start a process: {}", std::strerror(errno));
  std::unique_ptr<Process> process(new Process());
  Expected<pid_t> guard = spawnShell({"trap '' HUP INT TERM; read line; kill -s KILL 0"},
                                     {lifeline.ends[0], -1, -1}, 0, variable);
  EVOC_TRY(guard);
  process->guard = *guard;
  process->lifeline = lifeline.take(1);

  std::vector<std::string> words{command, "sh"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  Expected<pid_t> shell =
      spawnShell(words, {input.ends[0], output.ends[1], errors.ends[1]}, *guard, variable);
  EVOC_TRY(shell);
  process->shell = *shell;
  process->unreadInput = input.take(0, /*waits=*/true);
  process->standardInput = input.take(1);
  process->standardOutput = output.take(0);
  process->standardError = errors.take(0);
  return process;
}

Process::~Process() {
  // The group keeps its number until the guard has been waited for.
  if (guard > 0)
    kill(-guard, SIGKILL);
  for (pid_t child : {status ? 0 : shell, guard}) {
    // The shell may have left the group.
    if (child > 0)
      kill(child, SIGKILL);
    while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  for (int *descriptor : {&lifeline, &standardInput, &unreadInput, &standardOutput, &standardError})
    closeIfOpen(*descriptor);
}

void Process::send(std::string_view text, bool isLast) {
  input = text;
  sentBytes = 0;
  closesInput = isLast;
  exchange();
}

void Process::watch(std::vector<pollfd> &watched) const {
  watched.push_back({sentBytes < input.size() ? standardInput : -1, POLLOUT});
  watched.push_back({standardOutput, POLLIN});
  watched.push_back({standardError, POLLIN});
}

void Process::exchange() {
  constexpr size_t keptErrorBytes = 4096;
  if (sentBytes < input.size())
    sentBytes +=
        std::max<ssize_t>(write(standardInput, &input[sentBytes], input.size() - sentBytes), 0);
  if (closesInput && sentBytes == input.size())
    closeIfOpen(standardInput);
  // If this process ignores SIGCHLD the status is lost, and counts as 0.
  if (int ended = 0; !status && waitpid(shell, &ended, WNOHANG) != 0)
    status = ended;
  readSome(standardOutput, output);
  readSome(standardError, errors);
  errors.erase(0, errors.size() - std::min(errors.size(), keptErrorBytes));
}

bool Process::hasIgnoredInput() const {
  int unreadBytes = 0;
  return ioctl(unreadInput, FIONREAD, &unreadBytes) == 0 &&
         std::cmp_greater_equal(unreadBytes, sentBytes);
}

std::string describeExit(int status) {
  if (WIFSIGNALED(status))
    return fmt::format("was killed by signal {} ({})", WTERMSIG(status),
                       strsignal(WTERMSIG(status)));
  return fmt::format("exited with status {}", WEXITSTATUS(status));
}

} // namespace evoc
