#include "runtime/externs/Function.h"

#include "runtime/support/Host.h"
#include "runtime/support/PlainText.h"

#include <array>
#include <mutex>

#include <dlfcn.h>
#include <unistd.h>

namespace evoc {
namespace {

static_assert(EVOC_F32 == static_cast<int>(ElementType::F32) &&
              EVOC_INT == static_cast<int>(ElementType::I32) &&
              EVOC_I64 == static_cast<int>(ElementType::I64) &&
              EVOC_BOOL == static_cast<int>(ElementType::Bool) &&
              EVOC_F64 == static_cast<int>(ElementType::F64));

class Function final : public ExternHandler {
public:
  Function(ExternInfo info, CFunction code) : info(std::move(info)), code(code) {}

  Delivery deliveryOf(uint32_t /*number*/) const override {
    return code.isOnDevice ? Delivery::OnDevice : Delivery::Chunks;
  }

  Expected<void> evaluate(const ExternBatch &batch) override {
    std::array<char, 1024> message{};
    evoc_batch given = describeBatch(info, batch);
    given.error = message.data();
    given.error_size = message.size() - 1;
    given.user = code.user;
    auto fail = [&](const std::string &how) {
      return runFailure("'{}' {} in generation {}{}", info.name, how, batch.generation,
                        message[0] ? ": " + printable(message.data()) : "");
    };
    try {
      static std::recursive_mutex turns;
      std::unique_lock turn(turns, std::defer_lock);
      if (code.isExclusive)
        turn.lock();
      // Whatever the function does to the modes ends with it.
      const StandardFloatModes modes;
      if (const int status = code.function(&given); status != 0)
        return fail(fmt::format("returned {}", status));
    } catch (const std::exception &error) {
      return fail(fmt::format("threw \"{}\"", printable(error.what())));
    } catch (...) {
      return fail("threw an exception");
    }
    return batch.device ? batch.device->fetchScores() : Expected<void>();
  }

private:
  ExternInfo info;
  CFunction code;
};

} // namespace

evoc_batch describeBatch(const ExternInfo &info, const ExternBatch &batch) {
  const DeviceRows *device = batch.device;
  return {.size = sizeof(evoc_batch),
          .generation = batch.generation,
          .seed = batch.seed,
          .first_row = batch.firstRow,
          .rows = batch.rows,
          .x_columns = info.x.elementCount(),
          .y_columns = info.y.elementCount(),
          .x_type = static_cast<int32_t>(info.x.element),
          .y_type = static_cast<int32_t>(info.y.element),
          .x = device ? device->x : batch.x,
          .y = device ? device->y : batch.y,
          .stream = device ? device->stream : nullptr,
          .name = info.name.c_str()};
}

std::unique_ptr<ExternHandler> wrapFunction(const ExternInfo &info, CFunction function) {
  return std::make_unique<Function>(info, function);
}

Expected<evoc_objective *> loadFunction(std::string library, const std::string &symbol) {
  if (library.find('/') == std::string::npos && access(library.c_str(), F_OK) == 0)
    library.insert(0, "./");
  // A library built with -ffast-math may change the modes as it loads.
  const StandardFloatModes modes;
  // It is never unloaded, since it may have started threads.
  void *handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    return badInput("cannot load {}", dlerror());
  void *address = dlsym(handle, symbol.c_str());
  if (!address)
    return badInput("'{}' has no function '{}'; in C++, declare it extern \"C\"", library, symbol);
  return reinterpret_cast<evoc_objective *>(address);
}

} // namespace evoc
