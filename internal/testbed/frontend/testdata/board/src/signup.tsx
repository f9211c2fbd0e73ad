import { type ChangeEvent, type FormEvent, useState } from "react";

const empty = {
  name: "",
  password: "",
  notes: "",
  bio: "",
  news: false,
  plan: "free",
  size: "s",
  day: "",
  volume: "0",
};

/** Every field is controlled, so only what React hears of is sent. */
export function Signup() {
  const [form, setForm] = useState(empty);
  const [sent, setSent] = useState("");
  const set = (change: Partial<typeof empty>) => setForm((before) => ({ ...before, ...change }));
  const bind = (key: Exclude<keyof typeof empty, "news">) => ({
    value: form[key],
    onChange: (event: ChangeEvent<{ value: string }>) => set({ [key]: event.target.value }),
  });
  async function send(event: FormEvent) {
    event.preventDefault();
    await fetch("/api/signup", { method: "POST", body: JSON.stringify(form) }).then((response) => response.json());
    setSent(JSON.stringify({ ...form, password: form.password.length }));
  }
  return (
    <form onSubmit={send}>
      <label>
        Name <input {...bind("name")} />
      </label>
      <label>
        Password <input type="password" {...bind("password")} />
      </label>
      <label>
        Notes <textarea {...bind("notes")} />
      </label>
      <div contentEditable role="textbox" aria-label="Bio" onInput={(e) => set({ bio: e.currentTarget.innerText })} />
      <label>
        <input type="checkbox" checked={form.news} onChange={(e) => set({ news: e.target.checked })} /> News
      </label>
      <fieldset>
        <legend>Plan</legend>
        <label>
          <input type="radio" name="plan" {...bind("plan")} value="free" checked={form.plan === "free"} /> Free
        </label>
        <label>
          <input type="radio" name="plan" {...bind("plan")} value="pro" checked={form.plan === "pro"} /> Pro
        </label>
      </fieldset>
      <label>
        Size{" "}
        <select {...bind("size")}>
          <option value="s">Small</option>
          <option value="l">Large</option>
        </select>
      </label>
      <label>
        Day <input type="date" {...bind("day")} />
      </label>
      <label>
        Volume <input type="range" {...bind("volume")} />
      </label>
      <button>Sign up</button>
      <output>{sent}</output>
    </form>
  );
}
