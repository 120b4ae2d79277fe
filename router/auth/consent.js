// Sends the form on once the owner has answered in a terminal.
const form = document.forms[0];
let sent = false;
form.addEventListener("submit", () => { sent = true; });
const watching = setInterval(async () => {
  const { status } = await fetch("answered?key=" + form.elements.key.value);
  if (status === 200 || status === 410) clearInterval(watching);
  if (status === 200 && !sent) {
    sent = true;
    form.submit();
  }
}, 1000);
