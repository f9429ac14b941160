// What Label Studio Community cannot do by itself. `kobench review serve` adds this to its pages.
(() => {
  const BOX = '[data-testid="htx-textbox-input"], [data-testid="textarea-input"]';
  const SUBMIT = 'button[aria-label^="Submit current"], button[aria-label="submit"]';
  // A list of labels drops down as a dialog too, but hides nothing.
  const DIALOG = '.ant-modal, [role="dialog"]:not(:has([cmdk-list])), [class*="modal"][class*="content"]';
  const SENTENCES = ["question", "spoken", "said", "source_question"];
  const DIGIT_AFTER_A_SENTENCE = /(?:[?!]\s?|\D\.)[1-9]$|[^\x00-\x7f]\.\s[1-9]$/;
  // The form of a build's item. Ratings and labels have simpler forms, without this class.
  const form = () => document.querySelector(".kobench");
  const task = () => (window.Htx?.task?.dataObj?.kobench_task ? window.Htx.task : null);
  const annotation = () => window.Htx?.annotationStore?.selected;
  const control = (name) => annotation()?.names.get(name);
  const me = () => window.APP_SETTINGS.user;
  const linesOf = (text) => (text ?? "").split("\n").map((line) => line.trim()).filter(Boolean);
  let shown = { task: null, since: 0 };
  let opened = null;
  let saving = null;

  // The text in each of a control's boxes. An open box may hold more than Label Studio has taken from it.
  function boxesOf(name) {
    const open = (region) => document.querySelector(`:is(${BOX})[name="${name}:${region.id}"]`);
    return (control(name)?.regions ?? []).map((region) => open(region)?.value ?? region._value);
  }

  function textsOf(name) {
    return [...boxesOf(name), control(name)?._value].filter(Boolean);
  }

  // These are the refusals of kobench/annotations/edits.py, made while the reviewer can still mend them.
  function problemWithTheEdit() {
    const data = task().dataObj;
    if (control("question")?.regions.length === 0 && data.question && !textsOf("question").length)
      return "질문을 써 주세요. Write the question.";
    for (const name of SENTENCES) {
      const typed = textsOf(name).join("\n");
      const old = linesOf(data[name]);
      for (const line of linesOf(typed).filter((line) => !old.includes(line))) {
        if (!/[\p{L}\p{N}]/u.test(typed)) return "글자가 없는 입력란이 있습니다. A box has no words.";
        const endedSoBefore = old.some((before) => before.endsWith(line.slice(-2)));
        if (DIGIT_AFTER_A_SENTENCE.test(line) && data.round === "0" && !endedSoBefore)
          return `끝의 숫자는 단축키로 보입니다. 지워 주세요. The last digit looks like a hotkey: ${line}`;
      }
    }
    for (const side of ["", "source_"]) {
      // An option is shown as "A. text", and an emptied box counts as unchanged.
      const old = linesOf(data[`${side}options`]).map((line) => line.slice(3));
      const boxes = boxesOf(`${side}option_list`);
      const options = boxes.map((text, index) => text.trim().replace(/\s+/g, " ") || old[index]);
      const wasEdited = options.some((option, index) => option !== old[index]);
      if (wasEdited && new Set(options).size < options.length)
        return "같은 보기가 둘 있습니다. Two options are the same.";
    }
    const truths = linesOf(data.true_answers?.toLowerCase());
    if (textsOf("answer").flatMap(linesOf).some((line) => truths.includes(line.toLowerCase())))
      return "녹음은 일부러 사실을 바꿨습니다. 정답은 녹음을 따릅니다. The key must follow the recording.";
    return "";
  }

  function isSomeoneElses(saved) {
    return Boolean(saved.pk && saved.user && saved.user.id !== me().id);
  }

  function problem() {
    if (isSomeoneElses(annotation()))
      return "다른 검수자의 판정입니다. 내 탭에서 제출하세요. This is a colleague's verdict. Submit in your own tab.";
    if (!form() || control("decision")?.selectedValues().includes("reject")) return "";
    return problemWithTheEdit();
  }

  // Says whether the annotation can be submitted, and shows the reason below the form if it cannot.
  function maySubmit() {
    const text = problem();
    document.querySelector(".form .problem")?.remove();
    if (!text) return true;
    const line = Object.assign(document.createElement("div"), { className: "why problem", role: "alert" });
    line.textContent = text;
    document.querySelector(".form").append(line);
    line.scrollIntoView({ block: "nearest" });
    return false;
  }

  function stop(event) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  function isHotkeyOfAChosenAnswer(key) {
    const { decisions = [], own_answers: answers = [] } = task().dataObj;
    const chosen = ["decision", "own"].flatMap((name) => control(name)?.selectedValues() ?? []);
    return [...decisions, ...answers].some((choice) => choice.hotkey === key && chosen.includes(choice.value));
  }

  function submitByKey(event) {
    stop(event);
    if (form()) {
      // A key that is held or pressed twice must not accept the next item unheard.
      if (event.repeat || shown.task !== task().id || Date.now() - shown.since < 400) return;
      // A browser plays nothing on a page that nobody has touched, so there the first key starts the clip.
      if (!shown.started && ![...document.querySelectorAll("audio")].some((clip) => clip.played.length)) {
        shown.started = true;
        shown.player.pause();
        shown.player.play();
        return;
      }
    }
    if (!maySubmit()) return;
    document.activeElement.blur();
    document.querySelector(SUBMIT)?.click();
  }

  addEventListener("keydown", (event) => {
    if (!task() || !document.querySelector(".form") || event.isComposing || event.altKey) return;
    const withControl = event.ctrlKey || event.metaKey;
    const isEnter = event.key === "Enter" && !event.shiftKey;
    if ([...document.querySelectorAll(DIALOG)].some((dialog) => dialog.checkVisibility())) {
      // Label Studio's own hotkey would submit the item behind the dialog.
      if (isEnter && withControl) stop(event);
      return;
    }
    const isTyping = event.target.matches(`${BOX}, [role="combobox"], [cmdk-input]`);
    const isOnButton = event.target.matches("a, button") && !event.target.matches(SUBMIT);
    if (isEnter && (withControl || (form() && !isTyping && !isOnButton))) submitByKey(event);
    // Label Studio's hotkeys toggle, so pressing 1 on an accepted item would leave it without a decision.
    else if (!isTyping && !withControl && isHotkeyOfAChosenAnswer(event.key)) stop(event);
  }, true);

  addEventListener("click", (event) => {
    if (!task() || !document.querySelector(".form")) return;
    if (event.target.closest(SUBMIT) && !maySubmit()) event.stopImmediatePropagation();
    const text = event.target.closest('.kobench [data-testid="htx-textbox-content"]');
    if (text) setTimeout(() => text.parentNode.querySelector('[data-testid="htx-textbox-edit-button"]')?.click());
  }, true);

  // Label Studio keeps a correction only once its box is left. This saves it as it is typed.
  addEventListener("input", (event) => {
    if (!form() || !event.target.matches('[data-testid="htx-textbox-input"]')) return;
    const box = event.target;
    clearTimeout(saving);
    saving = setTimeout(() => {
      saving = null;
      const [name, id] = box.name.split(":");
      if (control(name)?.skipduplicates && control(name).hasResult(box.value)) return;
      control(name)?.regions.find((region) => region.id === id)?.setValue(box.value);
      annotation()?.saveDraftImmediately();
    }, 300);
  }, true);

  addEventListener("beforeunload", (event) => {
    const boxes = [...(form()?.querySelectorAll('[data-testid="textarea-input"]') ?? [])];
    if (saving || annotation()?.isDraftSaving || boxes.some((box) => box.value)) event.preventDefault();
  });

  // A box that began empty, such as the comment, is kept when it is left.
  addEventListener("focusout", (event) => {
    if (form() && event.target.matches('[data-testid="textarea-input"]')) control(event.target.name)?.beforeSend();
  }, true);

  // A row of the task list opens on its latest annotation, and saving that would replace a colleague's.
  function selectMyAnnotation() {
    const store = window.Htx.annotationStore;
    let mine = store.annotations.find((saved) => !isSomeoneElses(saved) && !saved.skipped);
    if (!mine) {
      const [prefill] = store.predictions;
      mine = prefill ? store.addAnnotationFromPrediction(prefill) : store.createAnnotation();
    }
    store.selectAnnotation(mine.id);
  }

  function onNewTask() {
    const isBarred = linesOf(task().dataObj.not_for?.toLowerCase()).includes(me().email.toLowerCase());
    const isInQueue = new URLSearchParams(location.search).has("labeling");
    if (isBarred && isInQueue) return window.Htx.skipTask();
    if (isSomeoneElses(annotation())) selectMyAnnotation();
  }

  setInterval(() => {
    if (!task() || !annotation() || window.Htx.isLoading || !document.querySelector(".form")) return;
    if (opened !== task()) {
      opened = task();
      onNewTask();
    }
    // Each new task's clip plays as soon as its player has it.
    const player = form() && control("audio")?._ws;
    if (!player?.loaded || shown.player === player) return;
    shown = { task: task().id, player, since: Date.now() };
    player.play();
  }, 50);
})();
