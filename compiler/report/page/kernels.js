// The table of every kernel's facts.

function trafficCell(bytes, names, mostBytes) {
  return (
    names.length && [
      html("b", {}, formatBytes(bytes)),
      html("span", { class: "meter" }, html("i", { style: { width: percent(bytes, mostBytes) } })),
      html("code", {}, names.join(", ")),
    ]
  );
}

function sourceCell(kernel) {
  const links = kernel.source_lines.map((line) => {
    const link = codeLink(String(line), () => selectLine(line, kernel));
    return fill(link, { title: data.source_text[line - 1].trim() }, []);
  });
  const roles = kernel.roles.map((role) => {
    const [kind, name] = role.split(/ (.*)/);
    return html("p", {}, html("span", { class: "role", "data-kind": kind }, kind), ` ${name}`);
  });
  const noun = links.length > 1 ? "lines " : "line ";
  return [links.length && html("p", {}, noun, separated(links, ", ")), roles];
}

function cpuCell(kernel) {
  const notes = kernel.cpu_notes.map(({ kind, line, within, text }) => {
    const place = line ? `line ${line}${within ? `, in ${within}` : ""}: ` : "";
    return html("p", { class: "note", "data-note": kind }, withLineLinks(place + text, kernel));
  });
  return [kernel.cpu_schedule, notes];
}

function cudaCell(kernel) {
  const resources = describeResources(kernel).map((text, index) => {
    const spills = kernel.cuda_resources[index].spill_bytes > 0;
    return html("p", { class: spills ? "warning" : "note" }, text);
  });
  return [kernel.cuda_schedule, resources];
}

function drawKernelTable() {
  const mostBytes = maxOf(allKernels, (kernel) =>
    Math.max(kernel.bytes_read, kernel.bytes_written),
  );
  const nameCell = (kernel) => [
    html("code", {}, codeLink(kernel.name, () => selectKernel(kernel))),
    html("p", { class: "note" }, describeExtent(kernel)),
  ];
  const columns = [
    ["Kernel", nameCell],
    ["Fused from", sourceCell],
    ["Reads", (kernel) => trafficCell(kernel.bytes_read, kernel.reads, mostBytes)],
    ["Writes", (kernel) => trafficCell(kernel.bytes_written, kernel.writes, mostBytes)],
    data.cpu && [`CPU, ${data.cpu}`, cpuCell],
    data.cuda_architecture && [`CUDA, ${data.cuda_architecture}`, cudaCell],
    ["Why it ends", (kernel) => withLineLinks(kernel.ends_because, kernel)],
  ].filter(Boolean);

  const row = (kernel) => {
    const cells = columns.map(([, cellOf]) => html("td", {}, cellOf(kernel)));
    return followKernel(html("tr", { "data-kernel": kernel.name }, cells), kernel);
  };
  const phase = (title, kernels) =>
    kernels.length &&
    html(
      "tbody",
      {},
      html("tr", { class: "phase" }, html("th", { colspan: columns.length }, title)),
      kernels.map(row),
    );
  setChildren(
    byId("kernel-table"),
    html("thead", {}, html("tr", {}, columns.map(([title]) => html("th", {}, title)))),
    phase("Each generation", data.kernels),
    phase("Initialisation", data.initial_kernels),
  );
  setChildren(
    byId("kernels-note"),
    "Bytes are upper bounds, in which an element that is read twice counts once. ",
    data.without_ptxas && `Registers and spills are not shown: ${data.without_ptxas}.`,
  );
}
