// undrift's extension for Argo CD's page. It only reads, through Argo CD's proxy.
// Text from the cluster is always given to React as a child, which never takes it for markup.
(() => {
  "use strict";

  const { React, extensionsAPI } = window;
  const h = React.createElement;

  // No leading slash, so that it works when Argo CD is served below a root path.
  const REPORT = "extensions/undrift/extension/v1/report";
  const FORMAT = 1;
  const POLL_MS = 10000;
  const TIMEOUT_MS = 15000;
  const LONGEST_VALUE = 200;
  const API_WARNINGS = ["deprecated-api", "removed-api"];

  // Each answer of Argo CD's proxy, and the setting that mends it.
  const PROXY_FAILURES = [
    [404, /Extension not found/, "Argo CD does not know undrift's address. Set extension.config.undrift in argocd-cm."],
    [404, /page not found/, 'Argo CD\'s proxy is off. Set server.enable.proxy.extension to "true" in argocd-cmd-params-cm, and restart argocd-server.'],
    [401, /^/, 'Argo CD refused the request. Add "p, YOUR-ROLE, extensions, invoke, undrift, allow" to argocd-rbac-cm, and check that extension.config.undrift is in argocd-cm.'],
    [400, /^/, "Argo CD got no session cookie or no Argocd-Application-Name header. Sign in again, and let any proxy in front of Argo CD pass both on."],
    [502, /^/, "Argo CD cannot reach undrift. Check that it runs, and check the url in extension.config.undrift in argocd-cm."],
  ];

  const STYLE = `
    .undrift { --quiet: #6d7f8b; --line: #dee6eb; --good: #0b7d5f; --warn: #8a6100; --bad: #c2313d;
      --added: #e0f5e9; --removed: #fde6e8; --code: #f2f5f7; color: #363c4a; }
    .theme-dark .undrift { --quiet: #a4b4bf; --line: #495763; --good: #4fd6b0; --warn: #f4c030; --bad: #ff8f98;
      --added: #1d4033; --removed: #4d262b; --code: #28292a; color: #dee6eb; }
    .undrift-page { padding: 1em; font-size: 14px; }
    .undrift-page .white-box { margin: 0 0 1em; padding: 16px 20px; color: inherit; }
    .undrift-page h3 { margin: 0 0 .5em; font-size: 16px; font-weight: 500; color: inherit; }
    .undrift-page p { margin: 0 0 .4em; font-size: inherit; color: inherit; overflow-wrap: anywhere; }
    .undrift-quiet, .undrift-page p.undrift-quiet { color: var(--quiet); }
    .undrift-good { color: var(--good); } .undrift-medium { color: var(--warn); } .undrift-high { color: var(--bad); }
    .undrift-finding { display: grid; grid-template-columns: 5em minmax(0, 3fr) minmax(0, 1fr); gap: .2em 1em;
      padding: .6em 0; border-top: 1px solid var(--line); overflow-wrap: anywhere; }
    .undrift-finding > details { grid-column: 2 / -1; }
    .undrift summary { cursor: pointer; color: var(--quiet); }
    .undrift code { padding: 0; border: 0; background: none; color: inherit; font: 13px monospace; }
    .undrift-command { display: flex; gap: 1em; align-items: center; margin-top: .4em; }
    .undrift-command > div { flex: 1; min-width: 0; }
    .undrift-command code { display: block; padding: .3em .6em; background: var(--code); overflow-wrap: anywhere; }
    .undrift-diff { margin: 0; font: 13px/1.5 monospace; color: inherit; white-space: pre-wrap; overflow-wrap: anywhere; }
    .undrift-diff > div { display: flex; justify-content: space-between; gap: 1em; }
    .undrift-diff .undrift-live { background: var(--added); } .undrift-diff .undrift-desired { background: var(--removed); }
    .undrift-status button { padding: 0; border: 0; background: none; color: inherit; font: inherit; cursor: pointer; }
  `;

  async function failureOf(response) {
    const text = await response.text();
    if (isJson(response)) {
      const said = JSON.parse(text).error;
      if (typeof said === "string") return said;
    }
    const known = PROXY_FAILURES.find(([status, body]) => status === response.status && body.test(text));
    return known ? known[2] : `The request for undrift's report ended with status ${response.status}.`;
  }

  function isJson(response) {
    return (response.headers.get("Content-Type") || "").startsWith("application/json");
  }

  // Gives {report} or {failure}, and never rejects.
  async function load(query, app, project) {
    try {
      const response = await fetch(REPORT + query, {
        headers: { "Argocd-Application-Name": app, "Argocd-Project-Name": project },
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      if (!response.ok) return { failure: await failureOf(response) };
      if (!isJson(response)) return { failure: PROXY_FAILURES[1][2] };
      const report = await response.json();
      if (report.version === FORMAT) return { report };
      return { failure: "This script and undrift are of different releases. Install `undrift extension script` again." };
    } catch {
      return { failure: "Argo CD gave no answer from undrift in time. Check that both run." };
    }
  }

  // Gives {} until the first answer. An answer about another app or object is never shown.
  function useReport(application, object) {
    const app = `${application.metadata.namespace}:${application.metadata.name}`;
    const project = application.spec.project;
    const query = object ? `?${new URLSearchParams(object)}` : "";
    const key = JSON.stringify([query, app, project]);
    const [state, setState] = React.useState({});
    React.useEffect(() => {
      let timer, stopped = false;
      const poll = async () => {
        const answer = await load(query, app, project);
        if (stopped) return;
        setState({ key, ...answer });
        timer = setTimeout(poll, POLL_MS);
      };
      poll();
      return () => { stopped = true; clearTimeout(timer); };
    }, [key]);
    return state.key === key ? state : {};
  }

  const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
  const apiWarnings = (resource) => resource.warnings.filter((w) => API_WARNINGS.includes(w.type));
  const hasDrifted = (resource) => resource.severity !== null;

  function age(time) {
    const seconds = Math.max(0, (Date.now() - Date.parse(time)) / 1000);
    const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([s]) => seconds >= 2 * s) || [1, "s"];
    return `${Math.floor(seconds / size)}${unit} ago`;
  }

  function when(finding) {
    if (finding.changedAt) return age(finding.changedAt);
    return finding.time ? `at or before ${age(finding.time)}` : "";
  }

  function shown(value) {
    const text = JSON.stringify(value);
    return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
  }

  function change(finding) {
    if (finding.type === "removed") return `Git has ${shown(finding.desired)}`;
    if (finding.desired === null) return shown(finding.live);
    return `${shown(finding.desired)} → ${shown(finding.live)}`;
  }

  // "No drift" is said only when every object was looked at.
  function verdict({ report, failure }) {
    if (failure) return { text: "Unknown", icon: "fa-question-circle", tone: "quiet", detail: "could not look" };
    if (!report) return { text: "Checking", icon: "fa-circle-notch", tone: "quiet", detail: "" };
    const among = (test) => report.resources.filter(test).length;
    const drifted = among(hasDrifted), unknown = among((r) => r.status === "Unknown");
    const held = among((r) => !hasDrifted(r) && !["Synced", "Unknown"].includes(r.status));
    const deprecated = among((r) => apiWarnings(r).length);
    const detail = [
      deprecated && count(deprecated, "deprecated API"),
      held && `${held} held`,
      unknown ? `${unknown} not checked` : report.errors.length && "not fully checked",
    ].filter(Boolean).join(", ");
    if (drifted) {
      const tone = among((r) => r.severity === "high") ? "high" : "medium";
      return { text: `${drifted} drifted`, icon: "fa-exclamation-triangle", tone, detail };
    }
    if (unknown || report.errors.length) return { text: "Unknown", icon: "fa-question-circle", tone: "quiet", detail };
    if (held) return { text: "Held", icon: "fa-pause-circle", tone: "medium", detail };
    return { text: "No drift", icon: "fa-check-circle", tone: "good", detail };
  }

  const Box = ({ title, children }) => h("section", { className: "white-box" }, title && h("h3", null, title), children);
  const Quiet = ({ children }) => h("p", { className: "undrift-quiet" }, children);
  const Icon = ({ icon, tone }) => h("i", { className: `fa ${icon} undrift-${tone}`, "aria-hidden": true });

  function Command({ command }) {
    const [label, setLabel] = React.useState("Copy");
    const code = React.useRef(null);
    const copy = async () => {
      try {
        await navigator.clipboard.writeText(command.line);
        setLabel("Copied");
      } catch {
        // A page that is served without TLS has no clipboard.
        window.getSelection().selectAllChildren(code.current);
        setLabel("Selected");
      }
    };
    return h("div", { className: "undrift-command" },
      h("div", null, h(Quiet, null, command.purpose), h("code", { ref: code }, command.line)),
      h("button", { className: "argo-button argo-button--base", onClick: copy }, label));
  }

  function Commands({ commands }) {
    if (!commands || !commands.length) return null;
    return h("details", null, h("summary", null, "Commands"),
      commands.map((command) => h(Command, { key: command.line, command })));
  }

  function Finding({ finding, commands }) {
    return h("div", { className: "undrift-finding" },
      h("div", { className: `undrift-${finding.heldUntil ? "quiet" : finding.severity}` }, finding.type),
      h("div", null,
        h("code", null, finding.path), h(Quiet, null, change(finding)),
        finding.heldUntil && h("p", null, `Held until ${finding.heldUntil}: ${finding.heldReason}`)),
      h("div", null,
        [finding.user, finding.manager || "no writer recorded"].filter(Boolean).join(" with "),
        h(Quiet, null, when(finding))),
      h(Commands, { commands }));
  }

  function Resource({ resource }) {
    const name = [resource.namespace, resource.name].filter(Boolean).join("/");
    const tone = resource.severity || (resource.status === "Synced" ? "good" : "quiet");
    const title = [`${resource.kind} ${name} `, h("span", { key: "status", className: `undrift-${tone}` }, resource.status)];
    return h(Box, { title },
      resource.reason && h("p", null, resource.reason),
      resource.warnings.map((warning, at) => h("p", { key: at }, h(Icon, { icon: "fa-exclamation-triangle", tone: "medium" }), " ", warning.message)),
      resource.findings.map((finding, at) => h(Finding, { key: at, finding, commands: resource.findingCommands[at] })),
      h(Commands, { commands: resource.commands }));
  }

  function Summary({ state }) {
    const { text, detail, ...icon } = verdict(state), { report, failure } = state;
    return h(Box, { title: [h(Icon, { key: "icon", ...icon }), ` ${text}`] },
      failure && h("p", { role: "alert" }, failure),
      report && h(Quiet, null, [count(report.resources.length, "object"), detail].filter(Boolean).join(", ")),
      report && report.errors.map((error, at) => h("p", { key: at, role: "alert" }, error)),
      report && report.notes.map((note, at) => h(Quiet, { key: at }, note)));
  }

  function AppView({ application }) {
    const state = useReport(application);
    const listed = (state.report ? state.report.resources : []).filter((r) => r.status !== "Synced" || r.warnings.length);
    return h("div", { className: "undrift undrift-page" }, h(Summary, { state }),
      listed.map((resource) => h(Resource, { key: [resource.apiVersion, resource.kind, resource.namespace, resource.name].join(), resource })));
  }

  function StatusItem({ application, openFlyout }) {
    const state = useReport(application), { text, detail, ...icon } = verdict(state);
    return h("div", { className: "application-status-panel__item undrift undrift-status", title: state.failure },
      h("label", { className: "undrift-quiet", style: { fontSize: 12, fontWeight: 600, lineHeight: "19.5px" } }, "DRIFT"),
      h("div", { className: "application-status-panel__item-value" },
        h("button", { onClick: openFlyout }, h(Icon, icon), ` ${text}`)),
      h("div", { className: "application-status-panel__item-name" }, detail));
  }

  function Diff({ lines }) {
    const signs = { desired: "- ", live: "+ ", both: "  ", skipped: "  " };
    return h("div", { className: "undrift-diff" }, lines.map((line, at) =>
      h("div", { key: at, className: line.side === "skipped" ? "undrift-quiet" : `undrift-${line.side}` },
        h("span", null, signs[line.side] + line.text), h("span", null, line.manager))));
  }

  function ResourceTab({ application, resource }) {
    const { name, namespace = "" } = resource.metadata;
    const group = resource.apiVersion.includes("/") ? resource.apiVersion.split("/")[0] : "";
    const state = useReport(application, { group, kind: resource.kind, namespace, name });
    const page = (...children) => h("div", { className: "undrift undrift-page" }, ...children);
    if (!state.report) return page(h(Summary, { state }));
    const { object, errors } = state.report;
    if (!object && resource.metadata.uid === application.metadata.uid) return h(AppView, { application });
    if (!object && errors.length) return page(h(Summary, { state }));
    if (!object) return page(h(Box, null, h("p", null, "undrift does not compare this object, because the app's sources do not declare it.")));
    const found = object.resource;
    return page(
      h(Resource, { resource: found }),
      h(Box, { title: "API version" },
        h("p", null, found.status === "Orphaned" ? "Git no longer has this object." : `Git uses ${found.apiVersion}.`),
        object.preferredVersion && h("p", null, `The server prefers ${object.preferredVersion}.`)),
      object.diff.length > 0 && h(Box, { title: "Git (-) and the cluster (+)" }, h(Diff, { lines: object.diff })));
  }

  // Argo CD replaces its whole page with an error if an extension throws.
  class Boundary extends React.Component {
    state = { broken: false };

    static getDerivedStateFromError() {
      return { broken: true };
    }

    render() {
      if (!this.state.broken) return this.props.children;
      return h("div", { className: "application-status-panel__item undrift", role: "alert" }, "undrift cannot show its report. Please report this.");
    }
  }

  const contained = (component) => (props) => h(Boundary, null, h(component, props));

  document.head.appendChild(document.createElement("style")).textContent = STYLE;
  extensionsAPI.registerStatusPanelExtension(contained(StatusItem), "Drift", "undrift", contained(AppView));
  extensionsAPI.registerAppViewExtension(contained(AppView), "Drift", "fa-code-compare");
  // "**" matches every group. "*" would miss the core kinds.
  extensionsAPI.registerResourceExtension(contained(ResourceTab), "**", "*", "Drift");
})();
