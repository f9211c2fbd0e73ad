import { DndContext, PointerSensor, useDraggable, useDroppable, useSensor, useSensors } from "@dnd-kit/core";
import { type ReactNode, useState } from "react";

function Card({ title }: { title: string }) {
  const { attributes, listeners, setNodeRef, transform } = useDraggable({ id: title });
  const style = transform ? { transform: `translate(${transform.x}px, ${transform.y}px)` } : undefined;
  return (
    <div className="card" ref={setNodeRef} style={style} {...listeners} {...attributes}>
      {title}
    </div>
  );
}

function Column({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section aria-label={title} ref={useDroppable({ id: title }).setNodeRef}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Board() {
  const [places, setPlaces] = useState<Record<string, string>>({ "Write docs": "To do", "Fix login": "To do" });
  const sensors = useSensors(useSensor(PointerSensor, { activationConstraint: { distance: 8 } }));
  const move = (card: string, column: string) => setPlaces((before) => ({ ...before, [card]: column }));
  return (
    <DndContext sensors={sensors} onDragEnd={({ active, over }) => over && move(String(active.id), String(over.id))}>
      {["To do", "Doing", "Done"].map((column) => (
        <Column key={column} title={column}>
          {Object.keys(places).map((card) => places[card] === column && <Card key={card} title={card} />)}
        </Column>
      ))}
    </DndContext>
  );
}
