import { Component, ReactNode } from "react";
import { EmptyState } from "../ui/Notes";

/** Catches a rendering error in a view, so that the rest of the UI stays mounted. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { error: Error | null }> {
  constructor(props: { children: ReactNode }) {
    super(props);
    this.state = { error: null };
  }

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  render() {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <EmptyState>{`This view failed to render (${error.message}); 'perfdbg print' reports the same data`}</EmptyState>
    );
  }
}
